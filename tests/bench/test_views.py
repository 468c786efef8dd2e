"""What each view costs while 16 tracks play, beside the code alone, and that none makes an event late."""

import statistics
import time

import trio

from tests.support.page import model_and_tab, sounding
from tests.support.views import SIXTEEN_TRACKS, VIEWS, open_view

SECONDS_A_VIEW = 8
GESTURES = 20
TIMED_MUTE = """async () => {
  const title = document.querySelector(".title"), began = performance.now();
  const changed = new Promise((resolve) =>
    new MutationObserver(resolve).observe(title, { subtree: true, characterData: true }));
  document.querySelector("[data-track=cow] .mute").click();
  await changed;
  return performance.now() - began;
}"""


async def test_no_view_makes_an_event_late(home):
    async with model_and_tab(home) as (model, tab):
        await tab.do(lambda page: page.set_viewport_size({"width": 1920, "height": 1080}))
        devtools = await tab.do(lambda page: page.context.new_cdp_session(page))
        await tab.do(lambda _: devtools.send("Performance.enable", {"timeDomain": "threadTicks"}))

        async def metrics():
            found = (await tab.do(lambda _: devtools.send("Performance.getMetrics")))["metrics"]
            return {each["name"]: each["value"] for each in found} | {"at": time.monotonic()}

        async def late():
            return (await model.call("get_session_state"))["late_events"]

        await model.call("set_code", code=SIXTEEN_TRACKS)
        await sounding(model)
        print(f"\n{'view':10}{'main thread':>12}{'x code':>8}{'layouts/s':>11}{'late':>6}")
        alone = None
        for view in (*VIEWS, "code"):
            await open_view(tab, view)
            await trio.sleep(1)
            before = await metrics()
            await trio.sleep(SECONDS_A_VIEW)
            after = await metrics()
            busy, layouts = (
                (after[name] - before[name]) / (after["at"] - before["at"])
                for name in ("TaskDuration", "LayoutCount")
            )
            alone = alone or busy
            print(f"{view:10}{busy:12.1%}{busy / alone:8.2f}{layouts:11.1f}{await late():6}")

        await open_view(tab, "mixer")
        waits = []
        for _ in range(GESTURES):
            waits.append(await tab.do(lambda page: page.evaluate(TIMED_MUTE)))
            await trio.sleep(0.5)
        print(f"mute to new version: median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms")
        assert await late() == 0

"""A whole show, and how soon a request reaches its client: `pytest -s tests/bench/test_show.py`."""

import itertools
import statistics
import time

import pytest
import trio

from tests.support.page import sounding
from tests.support.show import drone, run_show, set_list_when, studio, type_request

# The page's own clock stamps the key, so that Playwright's delay is not counted.
STAMP_ENTER = """addEventListener("keydown", (event) => {
  if (event.key === "Enter") window.sentAt = (performance.timeOrigin + performance.now()) / 1000;
}, true)"""


@pytest.mark.timeout(600)
async def test_twenty_pieces_with_no_gap(home):
    async with studio(home) as (model, tab, screen):
        gap = await run_show(model, tab, pieces=20, seconds_each=2)
        played = (await model.call("get_set_list"))["played"]
        shown = await screen.shows(tab, "requests", lambda shown: shown[0]["state"] == "applied")
        captions = [each["text"] for each in screen.all("caption") if each]
        late = (await model.call("get_session_state"))["late_events"]
        print(f"\n{len(played)} pieces, {len(captions)} announcements, {len(shown)} requests applied")
        print(f"longest silence {gap * 1000:.1f} ms, {late} late events")
        assert [each["title"] for each in played] == [f"Piece {number}" for number in range(20)]
        assert captions == [f"Number {number}." for number in range(1, 20)]
        assert [each["state"] for each in shown] == ["applied"] * 10
        assert gap < 0.02


async def test_the_queue_changes_over_on_time(home):
    async with studio(home) as (model, tab, screen):
        pieces = [{"code": drone(200 + 40 * n), "title": str(n), "bars": 2} for n in range(20)]
        await model.call("queue_pieces", pieces=pieces)
        await set_list_when(model, lambda set_list: not set_list["queued"], within=120)
        played = (await screen.shows(tab, "show", lambda shown: not shown["queued"]))["played"]
        lengths = [after["time"] - before["time"] for before, after in itertools.pairwise(played)]
        print(f"\n20 queued pieces of 2 s each lasted {min(lengths):.2f} to {max(lengths):.2f} s")
        assert [round(length) for length in lengths] == [2] * 19


async def test_wait_returns_within_50_ms(home):
    async with studio(home) as (model, tab, _):
        await model.call("play_pattern", code=drone(440))
        await sounding(model)
        await tab.do(lambda page: page.evaluate(STAMP_ENTER))

        async def type_soon(text):
            await trio.sleep(0.25)  # also keeps under five a second
            await type_request(tab, text)

        delays = []
        for number in range(100):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(type_soon, f"wish {number}")
                [request] = (await model.call("wait", seconds=30))["requests"]
                returned = time.time()
            delays.append(1000 * (returned - await tab.do(lambda page: page.evaluate("sentAt"))))
            await model.call("answer_request", id=request["id"], message="Noted.")
        median, p99 = statistics.median(delays), statistics.quantiles(delays, n=100, method="inclusive")[98]
        print(f"\nEnter in the page to the reply of wait: median {median:.1f} ms, p99 {p99:.1f} ms")
        assert median < 50

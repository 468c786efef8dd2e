"""What the speakers lose during `listen` or `record` is named in `gaps`."""

import time
from contextlib import suppress

import psutil
import trio

from tests.support.home import until
from tests.support.pulse import sink as sink

# Short notes that overlap, so that a busy machine which drops one is not silent for long.
DRONE = 'setcps(1)\nnote("a4*4").s("sine").release(.1).gain(.4)'
FROZEN_SECONDS = 0.6


async def freeze_browser(home):
    daemon = psutil.Process(home.daemon_pids()[-1])
    browser = [each for each in daemon.children(recursive=True) if "chrom" in each.name()]
    assert browser
    try:
        for each in browser:
            with suppress(psutil.NoSuchProcess):
                each.suspend()
        await trio.sleep(FROZEN_SECONDS)
    finally:
        for each in browser:
            with suppress(psutil.NoSuchProcess):
                each.resume()


async def test_listen_and_record_name_a_dropout_that_the_speakers_had(home, sink):
    async with home.model() as model:
        await model.call("set_code", code=DRONE)
        await sink.until_sound()
        await model.call("record", action="start")
        began, frozen = time.monotonic(), []

        async def freeze_once_listening():
            heard = home.path / "cache" / "listening"
            await until(lambda: any(each.stat().st_size > 250_000 for each in heard.glob("*/heard.wav")))
            frozen.append(time.monotonic())
            await freeze_browser(home)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(freeze_once_listening)
            heard = await model.call("listen", seconds=4, picture=False)
        recorded = await model.call("record", action="stop")

    lost = max(seconds for _, seconds in sink.gaps(frozen[0], frozen[0] + 3))
    assert lost > FROZEN_SECONDS / 2
    for reply in (heard, recorded):
        assert reply.get("gaps"), f"{lost:.2f} s were lost, and no gap is named"
        assert max(gap["seconds"] for gap in reply["gaps"]) > lost / 2
    longest = max(recorded["gaps"], key=lambda gap: gap["seconds"])
    print(f"lost {lost:.3f} s at {frozen[0] - began:.2f} s; {heard['gaps']}; {recorded['gaps']}")
    # A busy machine's own dropouts may be named as one with it, and so move its start forward.
    assert longest["at_seconds"] - 1 < frozen[0] - began

"""What the speakers lose is told in the state, as news, and in the `gaps` of `listen` and `record`."""

import time

import trio

from tests.support.edits import freeze_browser
from tests.support.home import until
from tests.support.page import state_when
from tests.support.pulse import sink as sink

# Short notes that overlap, so that a busy machine which drops one is not silent for long.
DRONE = 'setcps(1)\nnote("a4*4").s("sine").release(.1).gain(.4)'
FROZEN_SECONDS = 0.6


async def test_the_state_listen_and_record_name_a_dropout_that_the_speakers_had(home, sink):
    async with home.model() as model:
        await model.call("set_code", code=DRONE)
        await sink.until_sound()
        await model.call("record", action="start")
        began, frozen = time.monotonic(), []

        async def freeze_once_listening():
            heard = home.path / "cache" / "listening"
            await until(lambda: any(each.stat().st_size > 250_000 for each in heard.glob("*/heard.wav")))
            frozen.append(await freeze_browser(home, FROZEN_SECONDS))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(freeze_once_listening)
            heard = await model.call("listen", seconds=4, picture=False)
        recorded = await model.call("record", action="stop")
        await state_when(
            model, lambda state: state.get("dropouts", {}).get("seconds", 0) > FROZEN_SECONDS / 2
        )
        await model.news_of("dropout")
        await sink.catch_up()

    lost = max(seconds for _, seconds in sink.gaps(frozen[0], frozen[0] + 2))
    assert lost > FROZEN_SECONDS / 2
    for reply in (heard, recorded):
        assert reply.get("gaps"), f"{lost:.2f} s were lost, and no gap is named"
        assert max(gap["seconds"] for gap in reply["gaps"]) > lost / 2
    first = next(gap for gap in recorded["gaps"] if gap["seconds"] > lost / 2)
    # A busy machine's own dropouts may be named as one with it, and so move its start forward.
    assert first["at_seconds"] - 1 < frozen[0] - began

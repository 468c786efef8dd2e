"""A stop holds whatever it meets: events on their way, an actor that restarts, or one in its backoff."""

import pytest
import trio

from tests.support.caller import Caller
from tests.support.midi import studio as studio
from tests.support.outputs import Stop, recorded_outputs
from tests.support.traps import Traps
from tests.support.window import desktop

PIECE = """setcps(1)
    page: note("a4*4").s("sine")
    keys: note("c4*4").midi('box')"""
# The page's sound frame is kept so busy that a stop nearly always finds it in the middle of a batch.
BUSY_PIECE = """setcps(1)
    const holdUp = () => { const end = performance.now() + 58; while (performance.now() < end); }
    busy: s("bd*16").onTrigger(holdUp)
    keys: note("[c4 d4 e4 f4]*4").clip(3).midi('box')"""


async def test_no_note_that_was_being_scheduled_starts_after_a_stop(home, studio):
    caller = Caller(home)
    async with recorded_outputs(home, studio) as outputs:
        for _ in range(5):
            await caller.insist("set_code", code=BUSY_PIECE)
            await outputs.all_sound(["midi"])
            await outputs.assert_stopped(Stop.of(caller, await caller.attempt("stop")), watch=0.4)
        await caller.close()


@pytest.fixture
def window(home, studio):
    with desktop(home):
        yield


async def test_a_stop_reaches_a_window_whose_actor_is_restarting(home, studio, window):
    caller = Caller(home)
    async with recorded_outputs(home, studio) as outputs:
        for seconds_apart in (0, 0.001, 0.003, 0.01):
            await caller.insist("set_code", code=PIECE)
            await outputs.all_sound(["page", "midi"])
            await caller.send("restart_device", name="page")
            await trio.sleep(seconds_apart)
            await outputs.assert_stopped(Stop.of(caller, await caller.attempt("stop")), watch=0.5)
        await caller.close()


async def test_a_stop_reaches_a_window_whose_actor_is_in_its_backoff(home, studio, window):
    caller, terminal, traps = Caller(home), Caller(home, "cli"), Traps(home)
    async with recorded_outputs(home, studio) as outputs:
        await caller.insist("set_code", code=PIECE)
        await outputs.all_sound(["page", "midi"])
        await traps.bring(terminal, "page", "restarting")
        assert outputs.page.sounds_now()
        traps.clear()
        await outputs.assert_stopped(Stop.of(caller, await caller.attempt("stop")))
        await caller.close()
        await terminal.close()

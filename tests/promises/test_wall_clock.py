"""Setting the wall clock silences no output, and takes nothing from a stop."""

import pytest

from tests.support.caller import Caller
from tests.support.midi import studio as studio
from tests.support.outputs import Stop, recorded_outputs
from tests.support.wall_clock import wall_clock

PIECE = """setcps(1)
    page: note("a4*4").s("sine")
    keys: note("c4*4").midi('box')"""
ON_THE_SERVER = """
    tone: note("e4*4").sc('default')"""


@pytest.fixture
def clock(home, studio):
    with wall_clock(home, ahead=600) as clock:
        yield clock


async def play_and_stop(caller, outputs, code, names):
    await caller.insist("set_code", code=code)
    await outputs.all_sound(names, within=20)
    await outputs.assert_stopped(Stop.of(caller, await caller.attempt("stop")), watch=0.4)


async def test_every_output_plays_after_a_daemon_whose_clock_was_ahead(home, studio, clock):
    caller = Caller(home)
    async with recorded_outputs(home, studio) as outputs:
        await play_and_stop(caller, outputs, PIECE, ["page", "midi"])
        await caller.close()
        await home.cli("quit")
        clock.set(ahead=0)
        await caller.insist("sc_boot_server")
        await play_and_stop(caller, outputs, PIECE + ON_THE_SERVER, ["page", "midi", "sclang"])
        await caller.close()


async def test_music_and_stops_carry_on_when_the_clock_is_set_back(home, studio, clock):
    caller = Caller(home)
    async with recorded_outputs(home, studio) as outputs:
        await play_and_stop(caller, outputs, PIECE, ["page", "midi"])
        await caller.insist("set_code", code=PIECE)
        await clock.set_back(600)
        await outputs.all_sound(["page", "midi"], within=20)
        await home.cli("restart")
        await outputs.all_sound(["page", "midi"], within=20)
        await outputs.assert_stopped(Stop.of(caller, await caller.insist("stop")), watch=0.4)
        await caller.close()

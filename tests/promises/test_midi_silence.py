"""Stop silences a MIDI port in every state, or names it. MIDI comes back by itself when JACK does."""

import signal
import time
from contextlib import suppress

import psutil
import trio
import trio.testing

from tests.support.home import until
from tests.support.midi import (
    START,
    STOP,
    TICK,
    comes_to,
    hanging,
    hold_a_note_and_kill_the_daemon,
    is_note_on,
    list_instruments,
)
from tests.support.midi import studio as studio

PORT_ACTOR = "midi:Box:in"
ALL_NOTES_OFF, MARKER = [0xB0, 123, 0], [0x9F, 1, 100]
HELD = [{"note": 69, "seconds": 300}]
# A held note, and a queue of notes that a stop has to drop.
BUSY = [*HELD, *({"note": 60, "seconds": 0.02, "at": step / 20} for step in range(600))]


def names_box(stopped):
    return not stopped["stopped"] and "Box:in" in str(stopped["unconfirmed"])


async def child_of(home):
    return psutil.Process((await home.actor(PORT_ACTOR))["pid"])


async def test_a_stop_amid_kills_and_restarts_leaves_nothing_sounding(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:

        async def kill(child, nursery):
            child.kill()

        async def freeze(child, nursery):
            child.suspend()

        async def restart(name, nursery):
            nursery.start_soon(lambda: model.attempt("restart_device", name=name))
            await trio.testing.wait_all_tasks_blocked()

        async def restart_port(child, nursery):
            await restart(PORT_ACTOR, nursery)

        async def restart_midi(child, nursery):
            await restart("midi", nursery)

        async def kill_and_restart_midi(child, nursery):
            child.kill()
            await restart("midi", nursery)

        for mishap in (kill, freeze, restart_port, restart_midi, kill_and_restart_midi):
            await model.call("send_midi", instrument="Box", messages=BUSY)
            await until(lambda: (0, 69) in hanging(box.messages))
            child = await child_of(home)
            async with trio.open_nursery() as nursery:
                await mishap(child, nursery)
                stopped = await model.call("stop")
                # A `midi` actor that is itself slow to restart is named in place of its port.
                is_named = not stopped["stopped"] and "midi" in stopped["unconfirmed"]
                assert is_named or not hanging(box.messages), (mishap, stopped)
            with suppress(psutil.NoSuchProcess):
                child.resume()
            await box.falls_silent()
            box.forget()
            await model.call("send_midi", instrument="Box", messages=[{"note": 1, "channel": 16, "at": 0.2}])
            await box.gets([0x8F, 1, 0])
            assert [each for each in box.messages if is_note_on(each)] == [MARKER], mishap


async def test_a_stop_ends_the_notes_of_a_port_that_has_failed(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:
        await model.call("send_midi", instrument="Box", messages=HELD)
        await box.gets(is_note_on)
        daemon = psutil.Process((await home.status())["pid"])

        async def has_failed():
            for child in daemon.children():
                with suppress(psutil.Error):
                    if "Box:in" in child.cmdline():
                        child.kill()
            actors = (await model.call("get_midi_instruments"))["instruments"]
            return actors[0]["state"] == "failed"

        await until(has_failed)
        stopped = await model.call("stop")
        assert names_box(stopped) or not hanging(box.messages), stopped
        await box.falls_silent()


async def test_an_unplugged_port_is_named_at_each_stop_until_it_is_silent(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:
        await model.call("send_midi", instrument="Box", messages=BUSY)
        await box.gets(is_note_on)
        box.unplug()
        for _ in range(2):
            assert names_box(await model.call("stop"))
        played = len(box.notes)
        await box.plug()
        await box.falls_silent()
        await comes_to(home, PORT_ACTOR, "running")
        assert (await model.call("stop"))["stopped"]
        assert len(box.notes) == played


async def test_a_dead_daemons_notes_are_named_and_end_when_their_port_is_back(home, studio):
    box = await studio.device("Box")
    await hold_a_note_and_kill_the_daemon(home, box, signal.SIGKILL)
    box.unplug()
    async with home.model() as model:
        assert names_box(await model.call("stop"))
        await box.plug()
        await box.falls_silent()


async def test_a_stop_is_not_confirmed_while_jack_is_frozen(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:
        await model.call("send_midi", instrument="Box", messages=HELD)
        await box.gets(is_note_on)
        studio.jack.process.send_signal(signal.SIGSTOP)
        try:
            stopped = await model.call("stop")
        finally:
            studio.jack.process.send_signal(signal.SIGCONT)
        assert names_box(stopped)
        await box.falls_silent()


async def test_a_piece_comes_back_with_jack_unless_it_was_stopped_meanwhile(home, studio):
    box = await studio.device("Box")
    list_instruments(home.path, {"id": "box", "port": "Box", "clock": True})

    async def lose_jack():
        studio.jack.kill()
        box.unplug()
        await comes_to(home, PORT_ACTOR, "waiting")
        box.forget()

    async def return_jack():
        await trio.to_thread.run_sync(studio.jack.restart)
        await box.plug()

    async with home.model() as model:
        await model.call("set_code", code="""setcps(1)\nnote("c3*4").midi('box')""")
        await box.gets(is_note_on)
        await lose_jack()
        gone_at = time.monotonic()
        await until(lambda: time.monotonic() > gone_at + 3)  # long enough to spend a budget of crashes
        await return_jack()
        await box.gets(is_note_on)
        await box.gets(TICK)
        assert [(await home.actor(name))["restarts"] for name in ("midi", PORT_ACTOR)] == [0, 0]

        await lose_jack()
        assert names_box(await model.call("stop"))
        await return_jack()
        await box.gets(ALL_NOTES_OFF)
        await model.call("send_midi", instrument="box", messages=[{"note": 1, "channel": 16, "at": 0.3}])
        await box.gets(MARKER)
        assert [each for each in box.messages if is_note_on(each) or each in (START, TICK)] == [MARKER]
        assert STOP in box.messages

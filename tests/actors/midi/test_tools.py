"""The toolset, through the shim, over real ports."""

import json
import signal
import time

import psutil
import pytest
import trio

from tests.support.home import until
from tests.support.midi import (
    comes_to,
    hanging,
    hold_a_note_and_kill_the_daemon,
    is_note_on,
    list_instruments,
)
from tests.support.midi import studio as studio

FLUTE = [0xC0, 73]
HELD_FLUTE = [{"sound": "Flute", "controls": {"volume": 90}, "note": "a4", "seconds": 300}]


def sysex_of(device):
    return [bytes(each).hex(" ").upper() for each in device.messages if each[0] == 0xF0]


async def test_a_sequence_arrives_in_order_and_a_bad_one_sends_nothing(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:
        refusal = await model.refused(
            "send_midi", instrument="box", messages=[{"note": 1}, {"sound": "Flut"}]
        )
        assert "messages[1]" in refusal["error"]
        assert "Flute" in refusal["nearest"]
        assert (await model.refused("send_midi", instrument="nope", messages=[{"note": 1}]))["valid"] == [
            "Box:in"
        ]
        steps = [{"note": ["c4", "e4"], "seconds": 0.05, "channel": 2}, {"drum": "bd", "seconds": 0.05}]
        reply = await model.call("send_midi", instrument="box", messages=steps)
        assert (reply["messages"], reply["channels"], reply["seconds"]) == (6, [2, 10], 0.1)
        await box.gets([0x89, 36, 0])
        assert [each for each in box.messages if is_note_on(each)] == [
            [0x91, 60, 100],
            [0x91, 64, 100],
            [0x99, 36, 100],
        ]
        assert not hanging(box.messages)

        async def counted():
            return (await model.call("get_midi_instruments"))["instruments"][0]["sent"] == 6

        await until(counted)
        await studio.device("Box Two")
        assert len((await model.refused("send_midi", instrument="bo", messages=steps))["valid"]) == 2


async def test_a_burst_loses_nothing(home, studio):
    box = await studio.device("Box")
    home.configure(midi={"bytes_per_second": 20_000})
    steps = [
        {"note": index % 125, "channel": index // 125 + 1, "at": 0, "seconds": 0.01} for index in range(2000)
    ]
    async with home.model() as model:
        await model.refused("send_midi", instrument="Box", messages=steps * 5)
        await model.call("send_midi", instrument="Box", messages=steps)
        await box.gets(is_note_on, times=2000)
        await box.falls_silent()


async def test_only_temporary_sysex_goes_out(home, studio):
    box = await studio.device("Box")
    display, stored = "F0 41 10 16 12 20 00 00 41 1F F7", "F0 41 10 16 12 08 00 00 41 37 F7"
    async with home.model() as model:
        refusal = await model.refused("send_midi", instrument="Box", messages=[{"sysex": display}])
        assert "no model" in refusal["error"]
        list_instruments(home.path, {"id": "mt", "model": "mt32", "port": "Box"})
        for name in ("mt", "Box:in"):
            refusal = await model.refused(
                "send_midi", instrument=name, messages=[{"note": 1}, {"sysex": stored}]
            )
            assert "outside the temporary addresses" in refusal["error"]
        assert (
            "allow_wipe"
            in (await model.refused("send_midi", instrument="mt", messages=[{"reset": True}]))["error"]
        )
        list_instruments(home.path, {"id": "mt", "model": "mt32", "port": "Box", "allow_wipe": True})
        steps = [{"reset": True}, {"sysex": display}, {"scene": {"reverb_type": "Plate"}, "note": 60}]
        await model.call("send_midi", instrument="mt", messages=steps)
        await box.gets([0x91, 60, 100])
    assert sysex_of(box) == ["F0 41 10 16 12 7F 00 00 01 00 F7", display, "F0 41 10 16 12 10 00 01 02 6D F7"]
    assert box.notes == [60]


async def test_an_instrument_comes_back_with_its_sound_and_no_hanging_note(home, studio):
    box, other = await studio.device("Box"), await studio.device("Other")
    async with home.model() as model:
        await model.call("send_midi", instrument="Other", messages=HELD_FLUTE)
        other_pid = (await home.actor("midi:Other:in"))["pid"]

        async def unplug():
            box.unplug()
            assert "unplugged" in (await model.news_of("midi"))["text"]
            refusal = await model.refused("send_midi", instrument="Box", messages=HELD_FLUTE)
            assert "unplugged" in refusal["error"]
            await box.plug()

        async def replug_at_once():
            box.unplug()
            await box.plug()

        async def kill_child():
            psutil.Process((await home.actor("midi:Box:in"))["pid"]).kill()

        async def restart_actor():
            await model.call("restart_device", name="midi:Box:in")

        for mishap in (unplug, replug_at_once, kill_child, restart_actor):
            await model.call("send_midi", instrument="Box", messages=HELD_FLUTE)
            await until(lambda: hanging(box.messages))
            box.forget()
            await mishap()
            for message in ([0x80, 69, 0], FLUTE, [0xB0, 7, 90]):
                await box.gets(message)
        assert hanging(other.messages) == {(0, 69)}
        assert (await home.actor("midi:Other:in"))["pid"] == other_pid


async def test_it_outlives_the_jack_server(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:
        await model.call("send_midi", instrument="Box", messages=HELD_FLUTE)
        await box.gets(is_note_on)
        studio.jack.kill()
        box.unplug()
        await model.news_of("midi")
        assert "No MIDI system" in (await model.call("get_midi_instruments"))["problem"]
        await comes_to(home, "midi:Box:in", "waiting")
        assert "Box:in" in (await model.call("stop"))["unconfirmed"]["midi"]
        box.forget()
        studio.jack.restart()
        await box.plug()
        await box.gets([0x80, 69, 0])
        await box.gets(FLUTE)


async def test_notes_end_when_the_daemon_is_killed(home, studio):
    box = await studio.device("Box")
    steps = [{"controls": {"sustain": "on"}, "bend": 1, "note": [60, 64], "seconds": 300}]
    await home.cli("call", "send_midi", json.dumps({"instrument": "Box", "messages": steps}))
    await box.gets(is_note_on, times=2)
    await home.kill_daemon()
    await box.falls_silent()
    await box.gets([0xB0, 64, 0])
    await box.gets([0xE0, 0, 64])


@pytest.mark.parametrize("child_gets", [signal.SIGSTOP, signal.SIGKILL])
async def test_notes_end_when_the_daemon_and_its_child_go_at_once(home, studio, child_gets):
    box = await studio.device("Box")
    await hold_a_note_and_kill_the_daemon(home, box, child_gets)
    if child_gets == signal.SIGKILL:
        await home.status()
    await box.falls_silent()


async def test_stop_replaces_a_child_that_hangs(home, studio):
    box = await studio.device("Box")
    async with home.model() as model:
        await model.call("send_midi", instrument="Box", messages=HELD_FLUTE)
        await box.gets(is_note_on)
        psutil.Process((await home.actor("midi:Box:in"))["pid"]).send_signal(signal.SIGSTOP)
        stopped = await model.call("stop")
        assert not hanging(box.messages) or "Box:in" in stopped["unconfirmed"]["midi"]
        await box.falls_silent()


async def test_a_switched_off_instrument_stays_off(home, studio):
    box = await studio.device("Box")
    list_instruments(home.path, {"id": "lead", "port": "Box"})
    async with home.model() as model:
        await model.call("send_midi", instrument="lead", messages=HELD_FLUTE)
        await box.gets(is_note_on)
        await model.refused("switch_midi_instrument", id="lead", on=False)
        await home.cli("call", "switch_midi_instrument", '{"id": "lead", "on": false}')
        await box.falls_silent()
        await model.call("restart_device", name="midi")
        assert (
            "switched lead off"
            in (await model.refused("send_midi", instrument="Box", messages=HELD_FLUTE))["error"]
        )
        await home.cli("call", "switch_midi_instrument", '{"id": "lead", "on": true}')
        await model.call("send_midi", instrument="lead", messages=HELD_FLUTE)
        await box.gets(is_note_on, times=2)


@pytest.mark.parametrize("jack_runs", [True, False])
async def test_discovery_leaks_nothing(home, studio, jack_runs):
    await studio.device("Box")
    await studio.device("Keys", "out")
    if not jack_runs:
        home.env["JACK_DEFAULT_SERVER"] += "-absent"
    async with home.model() as model:

        async def rounds(count):
            for _ in range(count):
                ports = (await model.call("get_midi_instruments"))["ports"]
            return ports

        assert await rounds(5) == {"outputs": ["Box:in"] * jack_runs, "inputs": ["Keys:out"] * jack_runs}
        processes = [
            psutil.Process((await home.status())["pid"]),
            psutil.Process((await home.actor("midi"))["pid"]),
        ]

        def held():
            return [count for each in processes for count in (each.num_fds(), each.num_threads())]

        # SQLite keeps one descriptor from the first backup, which the later ones use again.
        await until((home.path / "data" / "backline.db.backup").exists)
        before = held()
        await rounds(200)
        assert all(now <= then for now, then in zip(held(), before, strict=True)), (held(), before)


async def test_capture_gives_what_was_played(home, studio):
    keys = await studio.device("Piano", "out")
    # At 30 BPM and four steps to the bar a step lasts two seconds, so the machine's load cannot move a note.
    played = [(0, [0x90, 60, 80]), (0, [0x90, 64, 80]), (0.1, [0x90, 60, 0]), (0.1, [0x80, 64, 0])]
    played += [(2, [0x91, 67, 99]), (2, [0xB0, 1, 5])]
    async with home.model() as model:
        assert (await model.refused("capture_midi", port="Organ"))["valid"] == ["Piano:out"]

        async def play():
            await comes_to(home, "midi:Piano:out (input)", "running")
            keys.play(played, time.monotonic())

        async with trio.open_nursery() as nursery:
            nursery.start_soon(play)
            reply = await model.call("capture_midi", port="piano", seconds=4, bpm=30, steps_per_bar=4)
        assert reply["mini"] == "[c4,e4] g4 ~@2"
        assert reply["notes"][2] == {
            "note": "g4",
            "midi": 67,
            "bar": 0,
            "step": 1,
            "steps": 1,
            "velocity": 99,
            "channel": 2,
        }
        assert reply["controls"] == {"1": 5}
        assert await home.actor("midi:Piano:out (input)") is None


async def test_a_model_goes_from_the_manual_to_the_wire(home, studio):
    box = await studio.device("Box")
    draft = {"id": "mono", "name": "Mono", "controls": {"cutoff": {"cc": 19, "cc_lsb": 51}}}
    banks = [{"msb": 1, "sounds": [{"program": 1, "name": "Sub"}, {"program": 128, "name": "Acid Line"}]}]
    async with home.model() as model:
        summary = await model.call("save_midi_model", model=draft)
        assert (summary["saved"], summary["controls"]) == (False, {"cutoff": "0 to 16383"})
        assert not (home.path / "midi-models").exists()
        await model.call("save_midi_model", model=draft, confirmed=True)
        summary = await model.call(
            "save_midi_catalog", model="mono", banks=banks, program_numbering="1-based"
        )
        assert (summary["last"]["printed"]["program"], summary["last"]["sent"]["program"]) == (128, 127)
        assert (await model.call("search_midi_sounds", instrument="mono"))["total"] == 0
        await model.call("save_midi_catalog", model="mono", banks=banks, confirmed=True)
        entry = {"id": "bass", "port": "box", "model": "mono", "channels": [3]}
        assert (await model.call("save_midi_instrument", **entry))["port_found"] == "Box:in"
        assert not (home.path / "instruments.json").exists()
        await model.call("save_midi_instrument", **entry, confirmed=True)
        found = await model.call("search_midi_sounds", instrument="bass", query="acid")
        assert found["sounds"] == [{"name": "Acid Line", "bank_msb": 1, "program": 127}]
        await model.call(
            "send_midi", instrument="bass", messages=[{"sound": "acid line", "controls": {"cutoff": 8193}}]
        )
        await box.gets([0xB2, 51, 1])
        assert box.messages == [[0xB2, 0, 1], [0xC2, 127], [0xB2, 19, 64], [0xB2, 51, 1]]
        described = await model.call("get_midi_instruments", instrument="bass")
        assert (described["state"], described["channels"], described["sounds"]) == ("running", [3], 2)


async def test_the_toolset_fits_its_share_of_the_list(home):
    async with home.model("--tools", "midi") as model:
        tools = [each for each in (await model.mcp.list_tools()).tools if "midi" in each.name]
    assert len(tools) == 7
    assert sum(len(each.model_dump_json(exclude_none=True, by_alias=True)) for each in tools) < 8000

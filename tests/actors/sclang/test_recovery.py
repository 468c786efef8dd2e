import json
import os
import signal

import pytest

from tests.support.home import is_alive, until
from tests.support.jack import jack as jack
from tests.support.jack import peak_hz
from tests.support.supercollider import audio as audio
from tests.support.supercollider import extension, supercollider


async def recompile_in_a_row(home, turns):
    async with supercollider(home) as sc:
        await sc.run(r"Pdef(\p, Pbind(\degree, 3))")
        for turn in range(turns):
            await sc.run("~old = true")
            if turn % 3:
                assert (await sc.call("sc_recompile"))["restored"] == ["Pdef:p"]
            else:
                await sc.run("thisProcess.recompile")
            assert await sc.value(r"[~old, Pdef(\p).source.patternpairs]") == [None, ["degree", 3]]


async def test_recompiles_in_a_row(home):
    await recompile_in_a_row(home, 4)


async def test_only_the_latest_definitions_and_keep_blocks_come_back_in_order(home, tmp_path):
    async with supercollider(home) as sc:
        await sc.run("~root = 1", keep="tuning")
        await sc.run(rf'Pdef(\a, Pbind(\x, 1)); File.use("{tmp_path}/ran", "a", _.write("x"))')
        await sc.run(r"Ndef(\n, { |freq = 1| SinOsc.ar(freq * ~root) }).set(\freq, 7); Tdef(\t, { 1.wait })")
        await sc.run(r"Pdef(\a, Pbind(\x, 2)).quant_(4); if(false) { Pdef(\never, Pbind()) }")
        await sc.run("~root = 2", keep="tuning")
        await sc.run(r"(var x = 3; Pdef(\local, Pbind(\x, x)); SynthDef(\s ++ x, { |cut| DC.ar(x) }).add)")
        await sc.run(r"Pbindef(\b, \x, 4); Pdef(\gone, Pbind())")
        await sc.run(r"Pbindef(\b, \y, 5); Pdef(\gone).clear")
        reply = await sc.call("sc_eval", code=r"var f = 1; Ndef(\open, { SinOsc.ar(f) })")
        assert reply["not_restorable"]["names"] == ["Ndef:open"]
        await sc.refused("sc_eval", code="nil.foo", keep="bad")
        await sc.run(r"fork { 0.05.wait; Pdef(\late, Pbind(\x, 6)) }")

        async def names():
            listed = (await sc.call("sc_definitions"))["definitions"]
            return "Pdef:late" in listed and listed

        expected = [
            "keep:tuning",
            "Ndef:n",
            "Tdef:t",
            "Pdef:a",
            "SynthDef:s3",
            "Pdef:local",
            "Pdef:b",
            "Pdef:late",
        ]
        assert await until(names) == expected
        assert await sc.call("sc_recompile") == {"ran_in": "managed", "restored": expected}
        check = r"""[~root, Ndef(\n).get(\freq), Pdef(\a).quant, SynthDescLib.at(\s3).controlNames,
            [\a, \local, \late].collect { |key| Pdef(key).source.patternpairs[1] },
            Pdef(\b).source.storeArgs]"""
        values = [2, 7, 4, ["cut"], [2, 3, 6], ["x", 4, "y", 5]]
        assert await sc.value(check) == values
        assert (tmp_path / "ran").read_text() == "x"

        assert "Pdef:late" in (await sc.refused("sc_definitions", forget="Pdef:lat"))["nearest"]
        assert (await sc.call("sc_definitions", forget="t"))["forgotten"] == ["Tdef:t"]
        await sc.kill_daemon()
        assert await sc.value(check) == values
        assert await sc.value(r"Tdef(\t).source") is None


@pytest.mark.parametrize(
    ("source", "line", "reason"),
    [
        ("Bad {\n foo { ^1 + ; } }", 2, "syntax error"),
        ("SinOsc { }", None, "duplicate"),
        ("Bad { *initClass { nil.foo; ^1 } }", None, "Bad.initClass"),
    ],
)
async def test_a_broken_class_library_is_located_and_recovers_once_fixed(home, source, line, reason):
    async with supercollider(home) as sc:
        await sc.run(r"Pdef(\p, Pbind())")
        file = extension(home, "Bad.sc", source)
        for reply in (await sc.refused("sc_recompile"), await sc.refused("sc_eval", code="1")):
            assert reason in reply["error"] and reply.get("line") == line
            assert "initClass" in source or reply["file"] == str(file)
        file.write_text("Bad { *foo { ^2 } }")
        assert await sc.value(r"[Bad.foo, Pdef(\p).source.class]") == [2, "Pbind"]


async def test_code_is_given_to_the_next_sclang_only_if_it_had_not_begun(home, tmp_path):
    async with supercollider(home) as sc:
        os.kill(int(await sc.run("thisProcess.pid")), signal.SIGKILL)
        assert await sc.run("1+1") == "2"
        code = f'File.use("{tmp_path}/ran", "a", _.write("x")); ("kill -9" + thisProcess.pid).systemCmd'
        await sc.refused("sc_eval", code=code)
        assert await sc.run("1+1") == "2" and (tmp_path / "ran").read_text() == "x"


async def test_what_played_long_ago_is_not_resumed_by_a_later_restart(home):
    async def is_running():
        return (await home.actor("sclang"))["state"] == "running"

    await home.cli("call", "sc_eval", json.dumps({"code": r"Tdef(\t, { loop { 1.wait } }).play"}))
    await home.kill_daemon()
    (home.path / "run" / "pulse").unlink()
    await until(is_running)
    await home.cli("restart")
    async with supercollider(home) as sc:
        assert await sc.value(r"[Tdef(\t).source.notNil, Tdef(\t).isPlaying]") == [True, False]


async def test_a_keep_block_that_ends_sclang_is_forgotten(home, tmp_path):
    async with supercollider(home) as sc:
        await sc.run(
            f'if(File.exists("{tmp_path}/armed")) {{ ("kill -9" + thisProcess.pid).systemCmd }}', keep="bad"
        )
        await sc.run(r"Pdef(\p, Pbind())")
        (tmp_path / "armed").touch()
        assert (await sc.call("sc_recompile"))["restored"] == ["Pdef:p"]
        assert "keep:bad" in (await sc.news("sc_forgot"))["text"]


async def test_what_played_resumes_after_a_crash_and_not_after_a_stop(audio, home):
    async with supercollider(home, audio) as sc:
        await sc.run("s.options.numOutputBusChannels = 4")
        await sc.play_pattern()
        await sc.run("TempoClock.default.tempo = 2; s.volume = -12")
        [first] = sc.servers()
        os.kill(await sc.pid(), signal.SIGKILL)
        assert (await sc.news("sc_restarted"))["resumed"] == ["Pdef:p"]
        await sc.until_sound()
        assert peak_hz(await sc.hear()) == pytest.approx(330, abs=8)
        assert len(sc.servers()) == 1 and not is_alive(first)
        assert await sc.value("[TempoClock.default.tempo, s.options.numOutputBusChannels]") == [2, 4]
        assert await sc.level() < 0.05

        [second] = sc.servers()
        await sc.kill_daemon()
        await until(lambda: not is_alive(second))
        await sc.until_sound()

        assert (await sc.call("stop"))["stopped"]
        sc.model.news.clear()
        os.kill(await sc.pid(), signal.SIGKILL)
        assert "resumed" not in await sc.news("sc_restarted")
        assert await sc.level() == 0
        await home.cli("call", "daemon_quit")
        await until(lambda: not sc.servers())


async def test_a_recompile_boots_the_server_again_and_resumes_only_when_asked(audio, home):
    async with supercollider(home, audio) as sc:
        await sc.call("sc_boot_server")
        await sc.run("~buffer = Buffer.loadCollection(s, [500]); s.sync", keep="buffers")
        await sc.run(r"Ndef(\n, { SinOsc.ar(Index.kr(~buffer, 0)) }).play(vol: 0.1)")
        await sc.until_sound()
        assert (await sc.call("sc_recompile", resume=True))["resumed"] == ["Ndef:n"]
        await sc.until_sound()
        assert peak_hz(await sc.hear()) == pytest.approx(500, abs=3)
        assert await sc.level() == pytest.approx(0.1, abs=0.01)

        os.kill(*sc.servers(), signal.SIGKILL)
        assert "scsynth crashed" in (await sc.news("sc_restarted"))["text"]
        await sc.until_sound()
        assert peak_hz(await sc.hear()) == pytest.approx(500, abs=3)

        assert (await sc.call("sc_recompile"))["restored"] == ["keep:buffers", "Ndef:n"]
        assert await sc.level() == 0 and len(sc.servers()) == 1
        assert await sc.call("sc_quit_server") == {"running": False}
        assert not sc.servers()


async def test_the_wait_for_jack_outlasts_the_daemon_and_ends_when_the_server_is_quit(jack, home):
    async def is_in(state):
        return (await home.actor("sclang"))["state"] == state

    async with supercollider(home, jack) as sc:
        await sc.call("sc_boot_server")
        await sc.run(r"Ndef(\n, { SinOsc.ar(500, 0, 0.3) }).play")
        await sc.until_sound()
        await sc.run("1")
        jack.stop()
        await sc.news("sc_down")
        await sc.kill_daemon()
        await until(lambda: is_in("waiting"))
        jack.start()
        await sc.until_sound()

        await until(lambda: is_in("running"))
        jack.stop()
        await until(lambda: is_in("waiting"))
        assert await sc.call("sc_quit_server") == {"running": False}
        assert await is_in("running") and (await sc.call("sc_definitions"))["server"] == "off"


async def test_a_new_superdirt_address_does_not_restart_sclang(home):
    async with supercollider(home) as sc:
        await sc.run("~kept = 1")
        home.configure(supercollider={"superdirt_port": 2})
        await sc.news("settings_changed")
        assert await sc.value("~kept") == 1

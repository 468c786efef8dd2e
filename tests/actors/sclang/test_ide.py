import shutil
import socket

import trio

from backline.actors.formats.osc import message
from tests.support.home import until
from tests.support.supercollider import PATTERN, TONE, extension, supercollider
from tests.support.supercollider import audio as audio
from tests.support.supercollider import editor as editor


async def recompile_an_editor(home, editor, turns):
    await home.cli("sc", "install")
    await editor.start()
    async with supercollider(home) as sc:
        assert (await sc.call("sc_eval", code=r"Pdef(\p, Pbind(\degree, 3))"))["ran_in"] == "ide"
        for turn in range(turns):
            await sc.run("~old = true")
            if turn % 7 == 0:
                assert (await sc.call("sc_recompile"))["restored"] == ["Pdef:p"]
            elif turn % 2:
                await sc.run("thisProcess.recompile")
            else:
                await editor.recompile()
            assert await sc.value(r"[~old, Pdef(\p).source.patternpairs]") == [None, ["degree", 3]]
        assert await sc.pid() is None


async def test_recompiles_of_an_sclang_that_backline_did_not_start(home, editor):
    await recompile_an_editor(home, editor, 4)


async def test_posts_parse_errors_class_errors_and_the_persons_own_definitions(home, editor):
    await home.cli("sc", "install")
    await editor.start()
    await editor.evaluate('"before the daemon".postln')
    async with supercollider(home) as sc:
        assert (await sc.call("sc_eval", code='"é".warn; Post << 1 << "\\n"; 2')).text == "WARNING: é\n1\n"
        await editor.evaluate("6 * 7")
        lines = (await sc.call("sc_post_recent")).text.splitlines()
        assert "before the daemon" in lines and lines[-1] == "-> 42"
        reply = await sc.refused("sc_eval", code="1;\n(\nfoo(;)\n)")
        assert "unexpected ';'" in reply["error"] and (reply["line"], reply["column"]) == (3, 5)

        await sc.run(r"Pdef(\ours, Pbind()); Pdef(\theirs, Pbind()); SynthDef(\theirs, { }).add")
        await editor.evaluate(
            r"Pdef(\theirs, Pbind(\x, 1)); SynthDef(\theirs, { 1 }).add; Pdef(\own, Pbind())"
        )
        file = extension(home, "Bad.sc", "Bad {\n foo { ^1 + ; } }")
        reply = await sc.refused("sc_recompile")
        assert (reply["file"], reply["line"]) == (str(file), 2)
        assert await sc.run(r"Pdef(\own).source") == "a Pbind"

        await editor.recompile()
        reply = await sc.refused("sc_eval", code="1")
        assert (reply["file"], reply["line"]) == (str(file), 2)
        file.unlink()
        await editor.recompile()
        assert await sc.value("Pdef.all.keys") == ["ours"]
        assert (await sc.news("sc_restarted"))["restored"] == ["Pdef:ours"]

        editor.process.kill()
        editor.close()
        await editor.start()
        assert await sc.value("Pdef.all.keys") == ["ours"]

    await home.cli("sc", "uninstall")
    assert not list(file.parent.iterdir())


async def test_an_ide_plays_on_across_a_daemon_restart_and_is_never_silenced_or_resumed_unasked(
    audio, home, editor
):
    home.env |= audio.env
    await home.cli("sc", "install")
    await editor.start()
    async with supercollider(home, audio) as sc:
        await sc.call("sc_boot_server")
        await editor.evaluate("{ SinOsc.ar(440, 0, 0.1) }.play")
        await sc.run(f"{TONE}; {PATTERN}")
        await sc.until_sound()
        await sc.call("sc_eval", code="100.wait", timeout=0.1)
        await sc.call("stop")
        assert await sc.level() > 0.09
        assert "stop" in (await sc.news("failed"))["result"]["error"]
        await sc.call("sc_hush")
        assert await sc.level() == 0

        await sc.run(r"Pdef(\p).play(quant: 0)")
        await sc.until_sound()
        await home.kill_daemon()
        assert await sc.level() > 0.1
        assert await sc.call("stop") == {"stopped": True}
        assert await sc.level() == 0

        await sc.run(r"Pdef(\p).play(quant: 0)")
        assert (await sc.call("sc_recompile", resume=True))["resumed"] == ["Pdef:p"]
        await sc.until_sound()
        await sc.call("stop")
        assert await sc.level() == 0
        await sc.run(r"Pdef(\p).play(quant: 0)")
        await editor.recompile()
        assert await sc.value(r"[s.serverRunning, Pdef(\p).isPlaying, Pdef(\p).source.class]") == [
            False,
            False,
            "Pbind",
        ]
        await home.cli("call", "daemon_quit")
        await editor.evaluate("1")


async def test_auto_starts_nothing_beside_an_ide_without_the_bridge(home, editor, tmp_path):
    home.configure(supercollider={"mode": "auto"})
    shutil.copy(shutil.which("sleep"), tmp_path / "scide")
    ide = await trio.lowlevel.open_process([tmp_path / "scide", "100"], env=home.process_env)
    try:
        await editor.start()
        async with supercollider(home) as sc:
            reply = await sc.refused("sc_eval", code="1")
            assert reply["line"] in reply["error"] and await sc.pid() is None
            assert reply["path"] == (await sc.call("sc_setup_listener_scd_path"))["path"]
            await editor.evaluate(reply["line"])
            assert (await sc.call("sc_eval", code="1"))["ran_in"] == "ide"
            assert "sc install" in (await sc.refused("sc_recompile"))["error"]

            ide.kill()
            await ide.wait()
            editor.close()
            await editor.start()  # an sclang alone is not an IDE
            assert (await sc.call("sc_eval", code="1"))["ran_in"] == "managed"
    finally:
        ide.kill()


async def test_nothing_runs_that_comes_by_udp_and_a_connection_needs_the_token(home):
    async with supercollider(home) as sc:
        language_port = await sc.value("OSCdef(\\last, { ~heard = true }, '/last'); NetAddr.langPort")
        address = home.path / "run/sclang/managed/address"
        assert address.stat().st_mode & 0o077 == 0
        port, _, token = address.read_text().split()
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(("127.0.0.1", int(port)))  # even from the daemon's own port number
            for offered in (token, "wrong"):
                udp.sendto(
                    message("/backline", offered, "eval", 9, 0, 0, b"~ran = 1"), ("127.0.0.1", language_port)
                )
                udp.sendto(
                    message("/backline", offered, "load", 9, b"~ran = 1"), ("127.0.0.1", language_port)
                )
            udp.sendto(message("/last"), ("127.0.0.1", language_port))
        await until(lambda: sc.value("~heard"))
        assert await sc.value("~ran") is None

        hellos = [message("/hello", "wrong", 1), message("/hello"), message("/hello", token, 1), b"junk"]
        for frame in [*(len(each).to_bytes(4) + each for each in hellos), b"GET / HTTP/1.1\r\n\r\n"]:
            async with await trio.open_tcp_stream("127.0.0.1", int(port)) as stream:
                await stream.send_all(frame)
                assert await stream.receive_some() == b""
        assert await sc.run("1+1") == "2"

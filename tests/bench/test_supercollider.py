"""SuperCollider through the shim, beside sclang driven bare through its own input."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
import soundfile
import trio

from backline.actors.outputs.messages import Cue, PlayCues
from backline.actors.sclang.messages import EndCapture, StartCapture
from tests.bench.report import spread
from tests.bench.test_daemon import Server, milliseconds_since
from tests.support.jack import RATE
from tests.support.supercollider import TONE, onsets, sclang_actor, supercollider
from tests.support.supercollider import audio as audio

DRIFT_SECONDS = float(os.environ.get("BENCH_SECONDS", 40))


def show(measure, samples, unit="ms"):
    median, p99 = spread(samples)
    print(f"\n{measure}: {median:.3g} {unit} (p99 {p99:.3g}, n={len(samples)})", end="")
    return median


def timed(action):
    began = time.perf_counter()
    action()
    return milliseconds_since(began)


def call(server, tool, **arguments):
    result = server.ask("tools/call", name=tool, arguments=arguments)
    assert not result.get("isError"), result
    return json.loads(result["content"][0]["text"])


def test_eval(home):
    with Server([home.bin / "backline-mcp"], home) as shim:
        assert call(shim, "sc_eval", code="1+1")["result"] == "2"
        evals = []
        for _ in range(20):
            evals += [timed(lambda: call(shim, "sc_eval", code="1+1")) for _ in range(100)]
        median = show("sc_eval 1+1, target 1 ms", evals)
        call(shim, "sc_eval", code=r"200.do { |i| Pdef(i.asSymbol, Pbind(\degree, i)) }")
        show("with 200 Pdefs", [timed(lambda: call(shim, "sc_eval", code="1+1")) for _ in range(300)])
        for size in (100_000, 1_000_000):
            code = "(\nx = 1 + 1; // comment\n" + "x = x + 1;\n" * 88 + ")\n"
            code *= size // len(code)
            show(
                f"{size} bytes of code",
                [timed(lambda c=code: call(shim, "sc_eval", code=c)) for _ in range(3)],
            )
    assert median <= 1


def test_recompile(home):
    environment = home.process_env | {"QT_QPA_PLATFORM": "offscreen", "QTWEBENGINE_DISABLE_SANDBOX": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen(["sclang", "-i", "bench", "-u", "0"], env=environment, **pipes) as bare,
        Server([home.bin / "backline-mcp"], home) as shim,
    ):

        def compile_bare(keys=b"\x18"):
            os.write(bare.stdin.fileno(), keys)
            next(line for line in bare.stdout if b"Welcome to SuperCollider" in line)

        def compile_ours():
            call(shim, "sc_recompile")
            assert call(shim, "sc_eval", code=r"Pdef(\p).source")["result"] == "a Pbind"

        compile_bare(b"")
        call(shim, "sc_eval", code=rf"{TONE}; Pdef(\p, Pbind())")
        theirs, ours = zip(*[(timed(compile_bare), timed(compile_ours)) for _ in range(21)], strict=True)
    ratio = show("recompile to working eval", ours) / show("sclang's own recompile", theirs)
    print(f"\nratio {ratio:.3g}, target 1.2")
    assert ratio <= 1.2


async def test_crash_to_sound_and_stop_to_silence(audio, home):
    crashes, stops = [], []
    async with supercollider(home, audio) as sc:
        await sc.play_pattern()
        for _ in range(3):
            pid, began = await sc.pid(), time.perf_counter()
            os.kill(pid, signal.SIGKILL)
            await sc.news("sc_restarted")
            await sc.until_sound()
            crashes.append(milliseconds_since(began) / 1000)
            assert len(sc.servers()) == 1
        for _ in range(10):
            await sc.run(r"Synth(\tone)")
            began = time.perf_counter()
            await sc.call("stop")
            stops.append(milliseconds_since(began))
    show("stop, until silence is confirmed and ServerTree has run", stops)
    assert show("kill -9 to sound, 0.3 s of listening included, target 10 s", crashes, "s") <= 10


async def test_a_capture_knows_when_it_began(audio, home, monkeypatch, tmp_path):
    errors = []
    async with sclang_actor(home, audio, monkeypatch) as (_, sclang):
        await trio.sleep(3)  # scsynth's estimate of the time settles
        for turn in range(10):
            capture = await sclang.ask(StartCapture(tmp_path / f"{turn}.wav"))
            at = capture.began_at + 0.2
            sclang.tell(PlayCues((Cue("a", "tone", {}, {}, 0, 1, 0.05, at),), epoch=0))
            await sclang.ask(EndCapture(capture.id, at + 0.2))
            samples, _ = soundfile.read(capture.path)
            errors.append(abs(onsets(samples[:, 0], RATE)[0] - 0.2) * 1000)
            assert len(samples) >= 0.39 * RATE
    assert show("a note's place in a capture, off by", errors) <= 5


@pytest.mark.timeout(DRIFT_SECONDS + 120)
async def test_a_pdef_on_the_clock_is_in_time_with_the_piece(audio, home, tmp_path):
    """The piece plays on the left and a Pdef on the right, through a ramp. BENCH_SECONDS sets the length."""
    async with supercollider(home, audio) as sc:
        await sc.run(TONE)
        await sc.call("set_code", code="setcps(0.5)\nnote(\"a4*4\").clip(0.2).pan(0).sc('tone')")
        await sc.run(
            r"Pdef(\p, Pbind(\instrument, \tone, \pan, 1, \legato, 0.2)).play(Backline.clock, quant: 4)"
        )
        await trio.sleep(3)
        await sc.run(f's.record("{tmp_path}/take.wav")')
        await trio.sleep(DRIFT_SECONDS / 4)
        await sc.call("set_tempo", cps=0.8, glide_bars=4)
        await trio.sleep(DRIFT_SECONDS * 3 / 4)
        await sc.run("s.stopRecording; s.sync")
    piece, pdef = (onsets(channel, RATE) for channel in soundfile.read(tmp_path / "take.wav")[0].T)
    offsets = np.array([pdef[np.abs(pdef - each).argmin()] - each for each in piece[1:-1]]) * 1000
    print(
        f"\n{len(piece)} and {len(pdef)} beats, {np.diff(piece)[1]:.3f} to {np.diff(piece)[-1]:.3f} s apart"
    )
    print(f"beats more than 5 ms off: {np.flatnonzero(np.abs(offsets) > 5).tolist()}")
    print(f"first ten {np.median(offsets[:10]):.3f} ms, last ten {np.median(offsets[-10:]):.3f} ms", end="")
    assert show("offset of the Pdef from the piece, target 5 ms", list(np.abs(offsets))) <= 5

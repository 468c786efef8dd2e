import os
import signal
import time

import numpy as np
import pytest
import soundfile

from backline.actors.formats.wav import seal
from backline.actors.runtime.messages import Refusal
from backline.actors.sclang.messages import EndCapture, Evaluate, StartCapture
from tests.support.home import until
from tests.support.jack import peak_hz
from tests.support.supercollider import audio as audio
from tests.support.supercollider import sclang_actor


async def test_a_capture_goes_on_through_stops_and_is_readable_after_a_crash(
    audio, home, monkeypatch, tmp_path
):
    async with sclang_actor(home, audio, monkeypatch) as (supervisor, sclang):

        async def run(code):
            return (await sclang.ask(Evaluate(code, 30, epoch=supervisor.stops.epoch))).data["result"]

        async def grows(capture, seconds):
            goal = soundfile.info(capture.path).duration + seconds
            await until(lambda: soundfile.info(capture.path).duration >= goal)

        with pytest.raises(Refusal, match="cannot write"):
            await sclang.ask(StartCapture(tmp_path / "no such folder" / "a.wav"))
        at = time.monotonic() + 1
        first = await sclang.ask(StartCapture(tmp_path / 'é "1".wav', at))
        assert first.began_at >= at and (first.sample_rate, first.channels) == (48000, 2)
        assert await supervisor.stop() == {}  # before it has begun
        await run(r"Synth(\tone, [freq: 440])")
        await grows(first, 1)
        second = await sclang.ask(StartCapture(tmp_path / "2.wav"))
        assert await supervisor.stop() == {}
        await run(r"CmdPeriod.run; s.sync; s.sync; Synth(\tone, [freq: 660])")
        await grows(first, 2)
        ended = await sclang.ask(EndCapture(first.id))
        samples, _ = soundfile.read(first.path)
        assert (ended.frames, ended.interrupted) == (len(samples), None)
        assert (peak_hz(samples[:24000]), peak_hz(samples[-24000:])) == (440, 660)

        await grows(second, 0.5)
        os.kill(int(await run("s.pid")), signal.SIGKILL)
        assert peak_hz(soundfile.read(second.path)[0][-12000:]) == 660
        ended = await sclang.ask(EndCapture(second.id, at=time.monotonic() + 25))
        assert ended.interrupted == "the server quit" and ended.frames == soundfile.info(second.path).frames


def test_a_file_past_four_gigabytes_keeps_its_length(tmp_path):
    path = tmp_path / "long.wav"
    soundfile.write(path, np.full((10, 2), 0.5), 48000, "FLOAT")
    header = path.stat().st_size - 80
    for frames in (1000, 2**29 - 100, 2**29, 2**30):
        os.truncate(path, header + frames * 8 + 3)
        assert seal(path) == soundfile.info(path).frames == frames
        assert soundfile.read(path, frames=11)[0][:, 0].tolist() == [0.5] * 10 + [0]
    path.unlink()

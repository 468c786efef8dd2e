"""A PulseAudio server of a test's own, whose null sink stands for the speakers and is recorded throughout."""

import math
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from tests.support.jack import ENDS_WITH_PARENT, RATE
from tests.support.recording import Recording

CHANNELS = 2
FRAME_BYTES = 4 * CHANNELS
LATENCY_MS = 10
BLOCK_FRAMES = RATE // 1000


class Sink(Recording):
    """Merge `env` into a home's environment, or pass `playwright_options` to Playwright's `launch`.

    The null sink is paced by the monotonic clock and makes up for any stall, so one number places every
    frame. No frame is placed later than it reached the recording.
    """

    name = "the page"
    rate = RATE

    def __init__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="pulse-")
        self._folder = Path(self._scratch.name)
        self._socket, self._path, self._log = (self._folder / name for name in ("socket", "sink.raw", "log"))
        self._processes = []
        self._origin = math.inf
        self.env = {"PULSE_SERVER": f"unix:{self._socket}", "PULSE_COOKIE": str(self._folder / "cookie")}

    @property
    def playwright_options(self):
        return {"env": os.environ | self.env, "ignore_default_args": ["--mute-audio"]}

    def start(self):
        shape = [f"rate={RATE}", f"channels={CHANNELS}", "format=float32le"]
        self._spawn(
            "pulseaudio",
            *("-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"),
            f"--load=module-null-sink sink_name=speakers norewinds=1 {' '.join(shape)}",
            f"--load=module-native-protocol-unix auth-anonymous=1 socket={self._socket}",
        )
        self._wait_for(self._socket.exists)
        with self._path.open("wb") as file:
            options = ["--raw", "--device=speakers.monitor", f"--latency-msec={LATENCY_MS}"]
            self._spawn("parec", *options, *(f"--{each}" for each in shape), stdout=file)
        # Each look can only correct the origin, so many early looks settle it.
        self._wait_for(lambda: self._frames() > RATE // 4)
        return self

    def _spawn(self, *command, stdout=subprocess.DEVNULL):
        private = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "PULSE_RUNTIME_PATH"), str(self._folder))
        environment = {"PATH": os.environ["PATH"]} | private | self.env
        with self._log.open("a") as log:
            process = subprocess.Popen(
                [*ENDS_WITH_PARENT, *command], env=environment, stdout=stdout, stderr=log
            )
        self._processes.append(process)
        with suppress(PermissionError):  # a sound card is not slowed by a busy machine
            os.setpriority(os.PRIO_PROCESS, process.pid, -15)

    def _wait_for(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            running = all(process.poll() is None for process in self._processes)
            assert running and time.monotonic() < deadline, (
                f"PulseAudio did not start: {self._log.read_text()}"
            )
            time.sleep(0.001)

    def close(self):
        for process in reversed(self._processes):
            process.kill()
            process.wait()
        self._scratch.cleanup()

    def _frames(self):
        if frames := self._path.stat().st_size // FRAME_BYTES:
            self._origin = min(self._origin, time.monotonic() - frames / RATE)
        return frames

    @property
    def recorded_until(self):
        return self._frames() / RATE + self._origin

    def _read(self, since, end):
        frames = self._frames()
        first = min(max(round((since - self._origin) * RATE), 0), frames)
        last = frames if end is None else min(max(round((end - self._origin) * RATE), first), frames)
        samples = np.fromfile(self._path, "<f4", (last - first) * CHANNELS, offset=first * FRAME_BYTES)
        return self._origin + first / RATE, samples.reshape(-1, CHANNELS)

    def audio(self, since, end=None):
        """An array of frames by channels, full scale at 1."""
        return self._read(since, end)[1]

    def levels(self, since, end=None):
        """The peak of each millisecond."""
        start, audio = self._read(since, end)
        blocks = len(audio) // BLOCK_FRAMES
        peaks = np.abs(audio[: blocks * BLOCK_FRAMES]).reshape(blocks, BLOCK_FRAMES * CHANNELS).max(axis=1)
        return start + np.arange(blocks) * BLOCK_FRAMES / RATE, peaks


@contextmanager
def null_sink():
    sink = Sink()
    try:
        yield sink.start()
    finally:
        sink.close()


@pytest.fixture
def sink(home):
    """`home`'s browsers play into it. Import it with `from tests.support.pulse import sink as sink`."""
    with null_sink() as sink:
        home.env |= sink.env
        yield sink

"""The child that holds an audio input open and writes its file. It is a child because PortAudio can hang.

It answers `open`, is told when to `begin` and when to `end`, and answers `outcome` once the file is whole.
"""

import math
import queue
import re
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from backline.actors.formats.wav import Layout, WavWriter
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.worker_child import Daemon, DaemonGone, Request

from .capture import CaptureResult

CHANNELS = re.compile(r"(.+)@([1-9]\d*)(?:-([1-9]\d*))?")
QUEUED_BLOCKS = 8192
DEAD_SECONDS = 5.0
WRITE_SECONDS = 0.1
PATIENCE_SECONDS = 0.5


def choose(name: str, devices: list[Json]) -> tuple[Json, list[int]]:
    """The device that has this name or, failing that, the only one that has it in its name."""
    picked = CHANNELS.fullmatch(name)
    wanted = (picked[1] if picked else name).strip().casefold()
    inputs = [each for each in devices if each["max_input_channels"]]
    found = [each for each in inputs if each["name"].casefold() == wanted][:1]
    found = found or [each for each in inputs if wanted in each["name"].casefold()]
    if len(found) != 1:
        how_many = "Several audio inputs match" if found else "No audio input matches"
        raise Refusal(f"{how_many} {name!r}.", devices=[each["name"] for each in found or inputs])
    most = found[0]["max_input_channels"]
    numbers = [int(each) for each in picked.groups()[1:] if each] if picked else [1, 2][:most]
    if max(numbers) > most:
        raise Refusal(f"{found[0]['name']} has {most} input channels, so {name!r} cannot be opened.")
    return found[0], [number - 1 for number in numbers]


class Recorder:
    def __init__(self, path: Path, rate: int, channels: list[int]) -> None:
        self._path = path
        self._layout = Layout(rate, len(channels), 32)
        self._channels = channels
        self._blocks: queue.Queue[tuple[float, bool, Any]] = queue.Queue(QUEUED_BLOCKS)
        self._dropped = False
        self._begin = self._end = math.inf
        self.result = CaptureResult(sample_rate=rate)
        self.outcome_requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()

    def receive(self, samples: Any, frames: int, clock: Any, status: Any) -> None:
        """PortAudio's callback."""
        latency = clock.currentTime - clock.inputBufferAdcTime
        at = time.monotonic() - (latency if 0 < latency < 1 else frames / self._layout.rate)
        try:
            self._blocks.put_nowait((at, self._dropped or status.input_overflow, samples[:, self._channels]))
            self._dropped = False
        except queue.Full:
            self._dropped = True

    def obey(self, daemon: Daemon) -> None:
        """Takes the daemon's requests, in a thread. If the daemon goes, the recording ends at once."""
        try:
            while request := daemon.receive():
                if request.name == "begin":
                    self._begin = request.fields["at"]
                elif request.name == "end":
                    self._end = request.fields["at"]
                else:
                    self.outcome_requests.put(request)
        except DaemonGone:
            self._end = min(self._end, time.monotonic())
            self.outcome_requests.put(None)

    def _is_over(self, next_at: float) -> bool:
        """A device whose clock runs slow gets a little longer to deliver the full length."""
        is_whole = self.result.began_at + self.result.seconds >= self._end
        return next_at >= self._end + (0 if is_whole else PATIENCE_SECONDS)

    def run(self) -> None:
        rate, writer, next_at = self._layout.rate, None, 0.0
        while not (writer and self._is_over(next_at)):
            time.sleep(WRITE_SECONDS)
            blocks = [self._blocks.get(timeout=DEAD_SECONDS)]
            blocks += [self._blocks.get() for _ in range(self._blocks.qsize())]
            for at, overflowed, samples in blocks:
                early = 0
                if not writer:
                    if at + len(samples) / rate <= min(self._begin, self._end):
                        continue
                    if self._begin == math.inf:
                        return
                    early = max(round((self._begin - at) * rate), 0)
                    writer, self.result.began_at = WavWriter(self._path, self._layout), at + early / rate
                elif overflowed and (lost := at - next_at) > len(samples) / rate:
                    self.result.note_gap(writer.frames / rate, lost)
                    writer.resize(writer.frames + round(lost * rate))
                writer.write(np.ascontiguousarray(samples[early:], "<f4").tobytes(), writer.frames)
                next_at, self.result.seconds = at + len(samples) / rate, writer.frames / rate
        writer.resize(max(min(writer.frames, round((self._end - self.result.began_at) * rate)), 0))
        self.result.seconds = writer.frames / rate
        writer.close()


def record(daemon: Daemon, opening: Request, name: str, path: Path) -> None:
    try:
        import sounddevice
    except OSError:
        raise Refusal("Audio inputs need PortAudio: install the package libportaudio2.") from None
    device, channels = choose(name, list(sounddevice.query_devices()))
    rate = round(device["default_samplerate"])
    recorder = Recorder(path, rate, channels)
    try:
        stream = sounddevice.InputStream(
            rate, device=device["index"], channels=max(channels) + 1, callback=recorder.receive
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise Refusal(f"{device['name']} could not be opened: {error}") from None
    threading.Thread(target=recorder.obey, args=[daemon], daemon=True).start()
    daemon.answer(opening)
    try:
        recorder.run()
    except queue.Empty:
        recorder.result.interrupted = f"{device['name']} stopped delivering sound."
    except OSError as error:
        recorder.result.interrupted = f"{path} could not be written: {error.strerror}."
    if request := recorder.outcome_requests.get():
        daemon.answer(request, asdict(recorder.result))


def main() -> None:
    daemon = Daemon()
    opening = daemon.receive()
    assert opening
    try:
        record(daemon, opening, sys.argv[1], Path(sys.argv[2]))
    except Refusal as refusal:
        daemon.refuse(opening, refusal)
    daemon.flush()


if __name__ == "__main__":
    main()

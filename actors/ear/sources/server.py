"""scsynth's output. The server writes the file itself."""

import time
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.formats.wav import shorten
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.sclang.messages import Capture, EndCapture, StartCapture

from .tape import Moment, Tape

# The file grows about once a second for as long as the server lives.
STALLED_SECONDS = 5.0
ANSWER_SECONDS = 30.0


class ServerTape(Tape):
    def __init__(self, path: Path, context: Context, sclang: Ref) -> None:
        super().__init__(path)
        self._context = context
        self._sclang = sclang
        self._capture: Capture | None = None

    async def open(self) -> None:
        """A server that runs is ready, and listening is no reason to start one."""

    async def begin(self, moment: Moment | None) -> None:
        self._capture = await self._sclang.ask(StartCapture(self.path, moment.at if moment else None))
        self.taped.began_at, self.taped.sample_rate = self._capture.began_at, self._capture.sample_rate
        self._context.spawn(self._watch)

    async def end(self, moment: Moment | None) -> None:
        assert self._capture
        capture, at = self._capture, moment.at if moment else time.monotonic()
        try:
            within = max(at - time.monotonic(), 0) + ANSWER_SECONDS
            captured = await self._sclang.ask(EndCapture(capture.id, at), within)
        except Refusal as refusal:
            self.taped.interrupted = str(refusal)
            return
        self._capture = None
        frames = min(captured.frames, max(round((at - capture.began_at) * capture.sample_rate), 0))
        if moment:
            await trio.to_thread.run_sync(shorten, self.path, frames)
        self.taped.seconds = (frames if moment else captured.frames) / capture.sample_rate
        if captured.interrupted:
            self.taped.interrupted = f"SuperCollider was interrupted: {captured.interrupted}."

    async def close(self) -> None:
        if self._capture:
            self._sclang.tell(EndCapture(self._capture.id))
            self._capture = None

    async def _watch(self) -> None:
        await trio.sleep(max(self.taped.began_at - time.monotonic(), 0))
        size = None
        while self._capture:
            before, size = size, None
            with suppress(OSError):
                size = self.path.stat().st_size
            if size is not None and size == before:
                self.interrupt("SuperCollider stopped delivering sound.")
                return
            self.taped.seconds = time.monotonic() - self.taped.began_at
            await trio.sleep(STALLED_SECONDS)

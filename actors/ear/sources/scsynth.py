"""scsynth's output. The server writes the file itself."""

import time
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.formats.wav import shorten
from backline.actors.page.protocol import Moment
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.sclang import messages as sc

from .capture import Capture

# The file grows about once a second for as long as the server lives.
STALLED_SECONDS = 5.0
ANSWER_SECONDS = 30.0


class ScsynthCapture(Capture):
    def __init__(self, path: Path, context: Context, sclang: Ref) -> None:
        super().__init__(path)
        self._context = context
        self._sclang = sclang
        self._running: sc.Capture | None = None

    async def open(self) -> None:
        """Does nothing: a running server is ready, and listening never boots one."""

    async def begin(self, moment: Moment | None) -> None:
        self._running = await self._sclang.ask(sc.StartCapture(self.path, moment.at if moment else None))
        self.result.began_at, self.result.sample_rate = self._running.began_at, self._running.sample_rate
        self._context.spawn(self._watch)

    async def end(self, moment: Moment | None) -> None:
        assert self._running
        running, at = self._running, moment.at if moment else time.monotonic()
        try:
            within = max(at - time.monotonic(), 0) + ANSWER_SECONDS
            captured = await self._sclang.ask(sc.EndCapture(running.id, at), within)
        except Refusal as refusal:
            self.result.interrupted = str(refusal)
            return
        self._running = None
        frames = min(captured.frames, max(round((at - running.began_at) * running.sample_rate), 0))
        if moment:
            await trio.to_thread.run_sync(shorten, self.path, frames)
        self.result.seconds = (frames if moment else captured.frames) / running.sample_rate
        if captured.interrupted:
            self.result.interrupted = f"SuperCollider was interrupted: {captured.interrupted}."

    async def close(self) -> None:
        if self._running:
            self._sclang.tell(sc.EndCapture(self._running.id))
            self._running = None

    async def _watch(self) -> None:
        await trio.sleep(max(self.result.began_at - time.monotonic(), 0))
        size = None
        while self._running:
            before, size = size, None
            with suppress(OSError):
                size = self.path.stat().st_size
            if size is not None and size == before:
                self.interrupt("SuperCollider stopped delivering sound.")
                return
            self.result.seconds = time.monotonic() - self.result.began_at
            await trio.sleep(STALLED_SECONDS)

"""The Piper voice. Its process holds hundreds of megabytes, so it ends when it has been idle for a while."""

import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json, News, Refusal
from backline.actors.runtime.worker import Patience, Worker

from .messages import USUAL_RATE

USUAL_VOICE = "en_US-ljspeech-medium"
VOICE_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w{1,60}-(x_low|low|medium|high)")
IDLE_SECONDS = 600
PATIENCE = Patience(busy=120)


def is_installed() -> bool:
    return bool(find_spec("piper") and find_spec("huggingface_hub"))


class Piper:
    """One child process with one voice. Once it is `over`, make another."""

    def __init__(self, context: Context, voice: str, folder: Path, may_download: bool) -> None:
        self._context = context
        self.voice = voice
        self.percent: int | None = None  # of a download under way
        self.failure: str | None = None  # why the voice did not load
        self.settled = trio.Event()  # loaded, or over
        self._life = trio.CancelScope()
        self._worker: Worker | None = None
        self.over = False
        context.spawn(self._live, str(folder), may_download)

    def keep(self) -> None:
        """Puts off the end of the idle process."""
        if self.settled.is_set():
            self._life.relative_deadline = IDLE_SECONDS

    def end(self) -> None:
        self.over = True
        self._life.cancel()

    async def render(self, words: str, rate: float, path: Path) -> None:
        await self.settled.wait()
        self.keep()
        try:
            if self.over or not self._worker:
                raise Refusal(f"{self.failure or 'its process ended'}.")
            await self._worker.ask("render", words=words, speed=rate / USUAL_RATE, path=str(path))
        except Refusal as refusal:
            raise Refusal(f"Piper could not speak with {self.voice}: {refusal}") from None
        self.keep()

    async def _live(self, folder: str, may_download: bool) -> None:
        context = self._context
        self._worker = await Worker.open(
            context,
            f"{__package__}.piper_child",
            subject="Piper",
            on_notice=self._progress,
            patience=PATIENCE,
        )
        async with self._worker as worker:
            context.set_pid(worker.pid)
            with self._life, suppress(Refusal):
                await self._load(worker, folder, may_download)
                await worker.watch()
            self.over = True
            self.settled.set()
            if context.ref.status.pid == worker.pid:
                context.set_pid(None)
                context.set_running()

    async def _load(self, worker: Worker, folder: str, may_download: bool) -> None:
        try:
            await worker.ask("load", name=self.voice, folder=folder, may_download=may_download)
        except Refusal as refusal:
            self.failure = str(refusal).rstrip(".")
            self._context.log.warning("piper failed", voice=self.voice, reason=self.failure)
            raise
        if self.percent is not None:
            self.percent = None
            self._context.set_running()
            self._context.publish(News("voice_ready", f"The voice {self.voice} is downloaded."))
        self.settled.set()
        self.keep()

    def _progress(self, notice: Json) -> None:
        self.percent = notice["percent"]
        self._context.set_waiting(f"Downloading the voice {self.voice}: {self.percent}%")

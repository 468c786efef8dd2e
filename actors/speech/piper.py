"""The natural voice. Its process holds some hundred megabytes, so it ends when it has been idle a while."""

import json
import re
import subprocess
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.children import Child, python_module
from backline.actors.runtime.lines import Lines
from backline.actors.runtime.messages import Json, News, Refusal

from .messages import USUAL_RATE

USUAL_VOICE = "en_US-ljspeech-medium"
VOICE_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w{1,60}-(x_low|low|medium|high)")
IDLE_SECONDS = 600
RENDER_SECONDS = 120


def is_installed() -> bool:
    return bool(find_spec("piper") and find_spec("huggingface_hub"))


class Piper:
    """One run of the child, with one voice. Once `over`, it takes a new one."""

    def __init__(self, context: Context, voice: str, folder: Path, may_download: bool) -> None:
        self._context = context
        self.voice = voice
        self.percent: int | None = None  # of a download under way
        self.failure: str | None = None
        self.settled = trio.Event()  # loaded, or over
        self._answered = trio.Event()
        self._answered.set()
        self._life = trio.CancelScope()
        self._child: Child | None = None
        self.over = False
        context.spawn(self._live, str(folder), "download" if may_download else "offline")

    def keep(self) -> None:
        if self.settled.is_set():
            self._life.relative_deadline = IDLE_SECONDS

    def end(self) -> None:
        self.over = True
        self._life.cancel()

    async def render(self, words: str, rate: float, path: Path) -> None:
        """One call at a time."""
        await self.settled.wait()
        self.keep()
        if not self.over:
            assert self._child and self._child.process.stdin
            order = {"words": words, "speed": rate / USUAL_RATE, "path": str(path)}
            self._answered = trio.Event()
            try:
                with trio.move_on_after(RENDER_SECONDS), suppress(trio.BrokenResourceError):
                    await self._child.process.stdin.send_all(json.dumps(order).encode() + b"\n")
                    await self._answered.wait()
            finally:
                if not self._answered.is_set():
                    self.end()  # or its late answer would be taken for the next one's
        if self.over:
            raise Refusal(f"Piper could not speak with {self.voice}: {self.failure or 'its process ended'}.")

    async def _live(self, *arguments: str) -> None:
        command = python_module("backline.actors.speech.piper_child", self.voice, *arguments)
        child = self._child = await self._context.open_child(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert child.process.stdout
        self._context.set_pid(child.pid)
        with self._life:
            async for line in Lines(child.process.stdout, 1 << 16):
                self._hear(json.loads(line))
        self.over = True
        self.settled.set()
        self._answered.set()
        if self._context.ref.status.pid == child.pid:
            self._context.set_pid(None)
            self._context.set_running()
        await child.end(grace=0)

    def _hear(self, answer: Json) -> None:
        if "percent" in answer:
            self.percent = answer["percent"]
            self._context.set_waiting(f"Downloading the voice {self.voice}: {self.percent}%")
        elif "error" in answer:
            self.failure = answer["error"].rstrip(".")
            self._context.log.warning("piper failed", voice=self.voice, reason=self.failure)
        else:
            if self.percent is not None:
                self.percent = None
                self._context.set_running()
                self._context.publish(News("voice_ready", f"The voice {self.voice} is downloaded."))
            self.settled.set()
            self._answered.set()
            self.keep()

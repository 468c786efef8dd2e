"""The daemon's end of a child's pipes."""

import itertools
import json
import subprocess
from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn, Self

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.children import Child, python_module
from backline.actors.runtime.lines import Lines
from backline.actors.runtime.messages import DeviceAbsent, Json, Refusal

from .child.wire import UNPLUGGED

# Counted in one-second waits, so that a stall of the daemon itself is not held against the child.
SILENT_SECONDS = 3
STARTING_SECONDS = 15
LONGEST_REPORT = 1 << 20


class Link:
    def __init__(self, child: Child, subject: str, on_report: Callable[[Json], None]) -> None:
        self.child = child
        self.ready = trio.Event()
        self._subject = subject
        self._on_report = on_report
        self._outbox: deque[Json] = deque()
        self._has_mail = trio.Event()
        self._ids = itertools.count(1)
        self._asked: dict[int, trio.Event] = {}
        self._last_words = b""

    @classmethod
    async def open(
        cls, context: Context, module: str, *arguments: str, subject: str, on_report: Callable[[Json], None]
    ) -> Self:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = python_module(f"{__package__}.child.{module}", *arguments)
        child = await context.open_child(command, **pipes)
        context.set_pid(child.pid)
        return cls(child, subject, on_report)

    def tell(self, do: str, **fields: Any) -> None:
        self._outbox.append({"do": do, **fields})
        self._has_mail.set()

    def drop_unsent(self) -> None:
        self._outbox = deque(order for order in self._outbox if "id" in order)

    async def ask(self, do: str, within: float) -> bool:
        """Whether the child confirmed in time."""
        number = next(self._ids)
        done = self._asked[number] = trio.Event()
        self.tell(do, id=number)
        try:
            with trio.move_on_after(within):
                await done.wait()
        finally:
            del self._asked[number]
        return done.is_set()

    async def run(self) -> NoReturn:
        """Carries orders and reports until the child ends or hangs, and then raises the reason."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._write)
            nursery.start_soon(self._keep_last_words)
            hung = await self._read()
            with trio.move_on_after(0 if hung else 1):
                await self.child.process.wait()
            nursery.cancel_scope.cancel()
        await self.child.end(grace=0)
        if hung:
            raise Refusal(f"The process for {self._subject} hung.")
        if (status := self.child.process.returncode) == UNPLUGGED:
            raise DeviceAbsent(f"{self._subject} is unplugged.")
        said = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(f"The process for {self._subject} ended with status {status}. {said}".strip())

    async def _read(self) -> bool:
        assert self.child.process.stdout
        lines = Lines(self.child.process.stdout, LONGEST_REPORT)
        silent = 0
        while silent < (SILENT_SECONDS if self.ready.is_set() else STARTING_SECONDS):
            silent += 1
            with trio.move_on_after(1):
                if (line := await anext(lines, None)) is None:
                    return False
                silent = 0
                # libjack prints some of its remarks on stdout.
                if line.startswith(b"{"):
                    report = json.loads(line)
                    self._on_report(report)
                    self.ready.set()
                    if report.get("done") in self._asked:
                        self._asked[report["done"]].set()
        return True

    async def _write(self) -> None:
        assert self.child.process.stdin
        while True:
            await self._has_mail.wait()
            self._has_mail = trio.Event()
            while self._outbox:
                line = json.dumps(self._outbox.popleft(), separators=(",", ":")) + "\n"
                try:
                    await self.child.process.stdin.send_all(line.encode())
                except (trio.BrokenResourceError, trio.ClosedResourceError):
                    return

    async def _keep_last_words(self) -> None:
        assert self.child.process.stderr
        async for chunk in self.child.process.stderr:
            self._last_words = (self._last_words + chunk)[-1000:]

"""One of our own Python modules in a child process: for what can hang, crash or hold the GIL.

One job, whose child ends with the block:

    async with await Worker.open(context, "backline.actors.ear.analysis", subject="the analysis") as worker:
        facts = await worker.ask("analyse", path=path)

A child that the actor cannot live without:

    worker = await Worker.open(context, module, port, subject=port, on_notice=self._hear, patience=REAL_TIME)
    context.set_pid(worker.pid)
    context.spawn(worker.watch)  # the child's end is then the actor's
    await worker.ready()
    worker.tell("play", events=events)

`ask`, `tell` and `drop_unsent` come from `Channel`. Several requests may be in flight, and a caller may put
its own deadline on one. Once the child has ended or hung, `ask` raises a `Refusal` that says why. Values are
pickled, so a child should answer with plain ones: a numpy number would import numpy into the daemon.

The two talk over a socket. What the child prints, on stdout or stderr, goes to the daemon's log.
The child's side is in worker_child.py.
"""

import math
import os
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import psutil
import trio

from .actor import Context
from .children import Child, python_module
from .guardian import GRACE_SECONDS
from .messages import DeviceAbsent, Json, Refusal
from .worker_channel import Channel, Handlers
from .worker_child import DEVICE_ABSENT, Frame

# What is in the socket can no longer be dropped, so it holds little.
SOCKET_BYTES = 1 << 15
LAST_WORDS_BYTES = 4000
# A child that chatters gets this much of the log in each period.
LOGGED_BYTES, LOG_PERIOD_SECONDS = 20_000, 600


@dataclass(frozen=True)
class Patience:
    """For how many seconds a child may say nothing before it counts as hung, and is killed."""

    silent: int = 30
    starting: int = 30  # in place of `silent`, until its first word
    busy: int = 900  # while it keeps using the processor, as in a long call that holds the GIL
    when_idle: bool = False  # whether it is also watched while it owes no answer


USUAL = Patience()
REAL_TIME = Patience(silent=3, starting=15, busy=3, when_idle=True)


def processor_seconds(pid: int) -> float:
    with suppress(psutil.Error):
        return sum(psutil.Process(pid).cpu_times()[:2])
    return 0


class Worker(Channel, trio.abc.AsyncResource):
    def __init__(
        self,
        context: Context,
        child: Child,
        stream: trio.SocketStream,
        subject: str,
        on_notice: Callable[[Json], object] | None,
        handlers: Handlers,
        patience: Patience,
    ) -> None:
        self._log = context.log.bind(worker=subject)
        super().__init__(
            stream, handlers, on_notice, lambda error: self._log.error("handler failed", exc_info=error)
        )
        self.pid = child.pid
        self._child = child
        self._subject = subject
        self._patience = patience
        self._closed = Refusal(f"The process for {subject} was ended.")
        self._awaited_ready = False
        self._has_hung = False
        self._last_words = b""

    @classmethod
    async def open(
        cls,
        context: Context,
        module: str,
        *arguments: str,
        subject: str,
        on_notice: Callable[[Json], object] | None = None,
        handlers: Handlers | None = None,
        patience: Patience = USUAL,
    ) -> Self:
        """Errors say "The process for `subject` ...". `handlers` answer the child's own requests."""
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES)
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
        with theirs:
            child = await context.open_child(
                python_module(module, *arguments),
                stdin=theirs,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                # numpy would start a thread for each core, and have no use for them.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"},
            )
        worker = cls(context, child, stream, subject, on_notice, handlers or {}, patience)
        context.spawn(worker._live)
        return worker

    async def ready(self) -> None:
        """Waits for the child's first word, and raises the reason if the child has ended."""
        self._awaited_ready = True
        self._send(Frame("ping"))
        self._changed.fire()
        await self._changed.until(lambda: self._frames_heard or self.failure)
        if self.failure:
            raise self.failure

    async def watch(self) -> None:
        """Waits until the child ends or hangs, and raises the reason. After `end` it just returns."""
        await self._changed.until(lambda: self.failure)
        if self.failure and self.failure is not self._closed:
            raise self.failure

    async def end(self, grace: float = GRACE_SECONDS) -> None:
        self._fail(self._closed)
        await self._child.end(grace)

    async def aclose(self) -> None:
        await self.end(grace=0)

    async def _live(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                printed_all = trio.Event()
                nursery.start_soon(self._log_output, printed_all)
                nursery.start_soon(self._kill_if_hung)
                await self.carry()
                with trio.move_on_after(1):
                    await self._child.process.wait()
                    await printed_all.wait()
                nursery.cancel_scope.cancel()
            await self._child.end(grace=0)
            self._fail(self.failure or self._reason_for_end())
        finally:
            self._fail(self._closed)

    def _reason_for_end(self) -> Refusal:
        if (status := self._child.process.returncode) == DEVICE_ABSENT:
            return DeviceAbsent(f"{self._subject} is unplugged.")
        printed = self._last_words.decode(errors="replace").strip()
        self._log.warning("worker ended", status=status, hung=self._has_hung, printed=printed)
        if self._has_hung:
            return Refusal(f"The process for {self._subject} hung.")
        last_line = printed.rpartition("\n")[2][:300]
        return Refusal(f"The process for {self._subject} ended with status {status}. {last_line}".strip())

    def _is_watched(self) -> bool:
        is_starting = self._awaited_ready and not self._frames_heard
        return self._patience.when_idle or is_starting or bool(self._unanswered)

    async def _kill_if_hung(self) -> None:
        while not self._has_hung:
            await self._changed.until(self._is_watched)
            self._has_hung = await self._stays_silent()
        await self._child.end(grace=0)

    async def _stays_silent(self) -> bool:
        """Counts our own one-second waits, so that a stall of the daemon is not held against the child."""
        heard, silent, idle, used = self._frames_heard, 0, 0, None
        limit = self._patience.silent if heard else self._patience.starting
        while idle < limit and silent < max(limit, self._patience.busy):
            await trio.sleep(1)
            if self._frames_heard != heard:
                return False
            if not silent:
                self._send(Frame("ping"))
            before, used = used, processor_seconds(self.pid)
            silent += 1
            idle = idle + 1 if before in (None, used) else 0
        return True

    async def _log_output(self, printed_all: trio.Event) -> None:
        assert self._child.process.stdout
        room, period_ends = 0, -math.inf
        with suppress(trio.ClosedResourceError):
            async for chunk in self._child.process.stdout:
                self._last_words = (self._last_words + chunk)[-LAST_WORDS_BYTES:]
                if trio.current_time() > period_ends:
                    room, period_ends = LOGGED_BYTES, trio.current_time() + LOG_PERIOD_SECONDS
                if text := chunk[:room].decode(errors="replace").strip():
                    self._log.info("worker printed", text=text)
                room = max(room - len(chunk), 0)
        printed_all.set()

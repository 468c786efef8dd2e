"""The child's side of a `Worker`. It needs only the standard library.

A child that does one job at a time hands its functions to `serve`, and the daemon calls them by name:

    if __name__ == "__main__":
        serve(analyse, render)

A child with a loop of its own takes each request when it has time. Only `receive` and `flush` ever wait:

    daemon = Daemon()
    while True:
        if request := daemon.receive(within=seconds_to_next_note):
            daemon.answer(request, obey(request.name, **request.fields))
        daemon.notify(sent=count)

A child that runs Trio uses `Channel.to_daemon`, in worker_channel.py.
"""

import os
import pickle
import select
import socket
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from .messages import Json, Refusal

# A child exits with this status when its device has gone. The daemon then raises `DeviceAbsent`.
DEVICE_ABSENT = 75
# The music comes first.
NICENESS = 10
# With this much unread by the daemon, notices are dropped so that memory stays bounded.
MOST_UNSENT_BYTES = 1 << 20
LENGTH_BYTES = 4
READ_BYTES = 1 << 16


class Frame(NamedTuple):
    kind: Literal["request", "answer", "refusal", "notice", "ping", "pong"]
    number: int | None = None  # pairs a request with its answer; None if no answer is wanted
    name: str = ""
    body: Any = None

    def encode(self) -> bytes:
        """Both ends are our own code and the socket is private, so pickle is safe."""
        data = pickle.dumps(tuple(self))
        return len(data).to_bytes(LENGTH_BYTES) + data


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, received: bytes | bytearray) -> list[Frame]:
        buffer, frames = self._buffer, []
        buffer += received
        while len(buffer) >= (end := LENGTH_BYTES + int.from_bytes(buffer[:LENGTH_BYTES])):
            frames.append(Frame(*pickle.loads(buffer[LENGTH_BYTES:end])))
            del buffer[:end]
        return frames


def refusal_frame(
    number: int | None,
    name: str,
    error: Exception,
    log_fault: Callable[[Exception], object] = traceback.print_exception,
) -> Frame:
    """Only the words travel, since unpickling a child's own exception would import its heavy modules."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if not isinstance(error, Refusal):
        log_fault(error)
        error = Refusal(f"{name} hit a fault ({type(error).__name__}: {error}). See `backline logs`.")
    return Frame("refusal", number, name, (str(error), error.details))


def take_socket() -> socket.socket:
    """The daemon's socket comes as stdin. It is moved, so that no library or grandchild can read from it."""
    taken = socket.socket(fileno=os.dup(0))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    taken.setblocking(False)
    return taken


class Request(NamedTuple):
    name: str
    fields: Json
    number: int | None


class DaemonGone(SystemExit):
    """Ends the child quietly, and runs its `finally` blocks."""


class Daemon:
    """The daemon as a child sees it. Make only one. Any thread may send, and one thread receives."""

    def __init__(self) -> None:
        self._socket = take_socket()
        self._reader = FrameReader()
        self._requests: deque[Request] = deque()
        self._unsent = bytearray()
        self._sending = threading.Lock()

    @property
    def is_behind(self) -> bool:
        """Whether the daemon has stopped reading, so that a routine notice had better be put off."""
        return bool(self._unsent)

    def receive(self, within: float | None = None) -> Request | None:
        """The next request, or None after `within` seconds. It also shows the daemon that we are alive."""
        deadline = None if within is None else time.monotonic() + within
        while not self._requests:
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            # Not poll or epoll, whose timeouts are whole milliseconds.
            ends = [self._socket]
            readable, writable, _ = select.select(ends, ends if self._unsent else [], [], left)
            if writable:
                self._send()
            if readable:
                self._read()
            if deadline is not None and time.monotonic() >= deadline:
                break
        return self._requests.popleft() if self._requests else None

    def notify(self, **fields: Any) -> None:
        """Reaches the worker's `on_notice`."""
        if len(self._unsent) < MOST_UNSENT_BYTES:
            self._send(Frame("notice", body=fields).encode())

    def answer(self, request: Request, result: object = None) -> None:
        """It may come long after the request. For a `tell` it does nothing."""
        if request.number is not None:
            self._send(Frame("answer", request.number, body=result).encode())

    def refuse(self, request: Request, error: Exception) -> None:
        self._send(refusal_frame(request.number, request.name, error).encode())

    def flush(self) -> None:
        """Waits until all is sent. For a child that exits right after its last answer."""
        while self._unsent:
            select.select([], [self._socket], [])
            self._send()

    def serve(self, *jobs: Callable[..., object]) -> None:
        """Answers each request with the function of that name, one at a time, until the daemon goes."""
        by_name = {job.__name__: job for job in jobs}
        while request := self.receive():
            try:
                self.answer(request, by_name[request.name](**request.fields))
            except Exception as error:
                self.refuse(request, error)

    def _read(self) -> None:
        try:
            received = self._socket.recv(READ_BYTES)
        except ConnectionError:
            received = b""
        if not received:
            raise DaemonGone
        for frame in self._reader.feed(received):
            if frame.kind == "ping":
                self._send(Frame("pong").encode())
            else:
                self._requests.append(Request(frame.name, frame.body, frame.number))

    def _send(self, data: bytes = b"") -> None:
        with self._sending, suppress(BlockingIOError):
            self._unsent += data
            try:
                del self._unsent[: self._socket.send(self._unsent)]
            except ConnectionError:  # the next `receive` ends the child
                self._unsent.clear()


def serve(*jobs: Callable[..., object]) -> None:
    """`Daemon.serve` at low priority, for jobs that send no notices."""
    os.nice(NICENESS)
    Daemon().serve(*jobs)

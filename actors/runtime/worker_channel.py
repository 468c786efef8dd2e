"""One end of a worker's socket under Trio. The daemon's end is always one, and the child's end may be."""

import itertools
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import trio

from .mailbox import Envelope
from .messages import Json, Message, Refusal
from .signal import Signal
from .worker_child import Frame, FrameReader, refusal_frame, take_socket

Handlers = Mapping[str, Callable[..., Awaitable[Any]]]


class Channel:
    """Either end may ask the other. Each request is handled in a task of its own."""

    def __init__(
        self,
        stream: trio.abc.Stream,
        handlers: Handlers,
        on_notice: Callable[[Json], object] | None = None,
        log_fault: Callable[[Exception], object] = traceback.print_exception,
    ) -> None:
        self._stream = stream
        self._handlers = handlers
        self._on_notice = on_notice
        self._log_fault = log_fault
        self._numbers = itertools.count()
        # A request stays here when its caller leaves, since the other end still owes the answer.
        self._unanswered: dict[int, Envelope[Any]] = {}
        # One task writes, so that a cancelled caller cannot leave half a frame in the socket.
        self._unsent: deque[tuple[bytes, bool]] = deque()  # each frame, and whether it may be dropped
        self._queued = Signal()
        self._frames_heard = 0
        self._changed = Signal()  # a request was made, a frame was heard, or the channel failed
        self.failure: Refusal | None = None

    @classmethod
    def to_daemon(cls, handlers: Handlers) -> Self:
        """The child's end. The child awaits `carry`, which returns when the daemon has gone."""
        return cls(trio.SocketStream(trio.socket.from_stdlib_socket(take_socket())), handlers)

    async def ask(self, name: str, /, **fields: Any) -> Any:
        """What the other end's handler of that name returns. Its `Refusal` is raised here."""
        if self.failure:
            raise self.failure
        number = next(self._numbers)
        self._send(Frame("request", number, name, fields))
        envelope = self._unanswered[number] = Envelope[Any](Message())
        self._changed.fire()
        return await envelope.outcome()

    def tell(self, name: str, /, **fields: Any) -> None:
        """A request that wants no answer. It keeps its order with `ask`, and never waits or raises."""
        self._send(Frame("request", None, name, fields), may_drop=True)

    def notify(self, **fields: Any) -> None:
        self._send(Frame("notice", body=fields))

    def drop_unsent(self) -> None:
        """Forgets every `tell` that is not yet on its way, so that the next request need not wait."""
        self._unsent = deque((data, may_drop) for data, may_drop in self._unsent if not may_drop)

    async def carry(self) -> None:
        """Carries frames both ways until the other end has gone."""
        reader = FrameReader()
        async with self._stream, trio.open_nursery() as nursery:
            nursery.start_soon(self._write)
            with suppress(trio.BrokenResourceError):
                async for received in self._stream:
                    for frame in reader.feed(received):
                        self._hear(frame, nursery)
            nursery.cancel_scope.cancel()

    def _fail(self, failure: Refusal) -> None:
        """Refuses every request, now and later. The first reason stands."""
        self.failure = self.failure or failure
        self._unsent.clear()
        while self._unanswered:
            self._unanswered.popitem()[1].fail(self.failure)
        self._changed.fire()

    def _hear(self, frame: Frame, nursery: trio.Nursery) -> None:
        self._frames_heard += 1
        self._changed.fire()
        if frame.kind == "request":
            nursery.start_soon(self._handle, frame)
        elif frame.kind == "ping":
            self._send(Frame("pong"))
        elif frame.kind == "notice" and self._on_notice:
            self._on_notice(frame.body)
        elif frame.number is not None and (envelope := self._unanswered.pop(frame.number, None)):
            if frame.kind == "answer":
                envelope.answer(frame.body)
            else:
                reason, details = frame.body
                envelope.fail(Refusal(reason, **details))

    async def _handle(self, request: Frame) -> None:
        try:
            result = await self._handlers[request.name](**request.body)
            if request.number is not None:
                self._send(Frame("answer", request.number, body=result))
        except Exception as error:
            self._send(refusal_frame(request.number, request.name, error, self._log_fault))

    def _send(self, frame: Frame, may_drop: bool = False) -> None:
        if not self.failure:
            self._unsent.append((frame.encode(), may_drop))
            self._queued.fire()

    async def _write(self) -> None:
        with suppress(trio.BrokenResourceError):  # the reader then sees the end too
            while True:
                await self._queued.until(lambda: self._unsent)
                await self._stream.send_all(self._unsent.popleft()[0])

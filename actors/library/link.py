"""The pipe between the actor and its worker process. Either side may ask the other.

Both ends are our own code and the pipe is private, so what travels is pickled.
"""

import itertools
import math
import pickle
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import trio

from backline.actors.runtime.mailbox import Envelope
from backline.actors.runtime.messages import Json, Message, Refusal, Result
from backline.actors.runtime.run import describe, leaf_error

LENGTH_BYTES = 4


@dataclass(frozen=True)
class Open(Message[None]):
    """The worker's first message. The token comes this way so that no process list shows it."""

    source: str
    base_url: str
    api_key: str | None = field(repr=False)
    paired_token: str | None = field(repr=False)


@dataclass(frozen=True)
class Ping(Message[None]):
    pass


@dataclass(frozen=True)
class Presence(Message[None]):
    absent_because: str | None


@dataclass(frozen=True)
class Sounding(Message[None]):
    """Backline is about to start Lexicon's player, so `stop` must pause it. Refused after a `stop`."""

    epoch: int


@dataclass(frozen=True)
class KeepToken(Message[None]):
    token: str | None = field(repr=False)


@dataclass(frozen=True)
class LogFault(Message[None]):
    trace: str


@dataclass(frozen=True)
class BeginChange(Message[int]):
    client: str
    tool: str
    undoes: int | None


@dataclass(frozen=True)
class PutStep(Message[None]):
    change_id: int
    number: int
    step: Json | None  # None takes back a step that turned out to change nothing


@dataclass(frozen=True)
class ReadChange(Message[Json | None]):
    change_id: int | None
    client: str


@dataclass(frozen=True)
class MarkChange(Message[None]):
    change_id: int
    state: str


@dataclass(frozen=True)
class ListChanges(Message[list[Json]]):
    pass


class Link:
    def __init__(
        self,
        sending: trio.abc.SendStream,
        receiving: trio.abc.ReceiveStream,
        answer: Callable[[Any], Awaitable[Any]],
    ) -> None:
        self._sending = sending
        self._receiving = receiving
        self._answer = answer
        self._numbers = itertools.count()
        self._waiting: dict[int, Envelope[Any]] = {}
        # One task writes, so that a cancelled caller cannot leave half a frame in the pipe.
        self._post, self._outbox = trio.open_memory_channel[bytes](math.inf)

    async def ask(self, message: Message[Result]) -> Result:
        number, envelope = next(self._numbers), Envelope(message)
        self._waiting[number] = envelope
        try:
            self._send("ask", number, message)
            return await envelope.outcome()
        finally:
            del self._waiting[number]

    def tell(self, message: Message[None]) -> None:
        self._send("ask", next(self._numbers), message)

    async def serve(self) -> None:
        """Returns when the other side has gone."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._write, nursery.cancel_scope)
            buffer = bytearray()
            async for received in self._receiving:
                buffer += received
                while len(buffer) >= (end := LENGTH_BYTES + int.from_bytes(buffer[:LENGTH_BYTES])):
                    kind, number, body = pickle.loads(buffer[LENGTH_BYTES:end])
                    del buffer[:end]
                    if kind == "ask":
                        nursery.start_soon(self._handle, number, body)
                    elif envelope := self._waiting.get(number):
                        (envelope.answer if kind == "answer" else envelope.fail)(body)
            nursery.cancel_scope.cancel()

    async def _handle(self, number: int, message: Message[Any]) -> None:
        try:
            self._send("answer", number, await self._answer(message))
        except Exception as raised:
            error = leaf_error(raised)
            if not isinstance(error, Refusal):
                if not isinstance(message, LogFault):
                    self.tell(LogFault("".join(traceback.format_exception(error))))
                error = Refusal(f"library hit a fault ({describe(error)}). See `backline logs`.")
            # Plain, since unpickling a subclass would import the worker's heavy modules into the daemon.
            self._send("refusal", number, Refusal(str(error), **error.details))

    def _send(self, kind: str, number: int, body: object) -> None:
        frame = pickle.dumps((kind, number, body))
        self._post.send_nowait(len(frame).to_bytes(LENGTH_BYTES) + frame)

    async def _write(self, serving: trio.CancelScope) -> None:
        try:
            async for frame in self._outbox:
                await self._sending.send_all(frame)
        except trio.BrokenResourceError:
            serving.cancel()

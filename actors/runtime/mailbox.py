"""One run's queue of requests. Each run of an actor gets a fresh one, so nothing is ever replayed."""

from typing import Any, Generic

import trio

from .jobs import Job
from .messages import Message, Refusal, Result

CAPACITY = 256


class Envelope(Generic[Result]):
    """A message and the slot for its answer. Answering a caller who has left is harmless."""

    def __init__(self, message: Message[Result], job: Job | None = None) -> None:
        self.message = message
        self.job = job
        self.abandoned = False
        self.handling = trio.CancelScope()
        self._answered = trio.Event()
        self._error: Refusal | None = None
        self._result: Result

    def abandon(self) -> None:
        self.abandoned = True
        if self.message.cancellable:
            self.handling.cancel()

    def answer(self, result: Result) -> None:
        self._result = result
        self._answered.set()

    def fail(self, error: Refusal) -> None:
        self._error = error
        self._answered.set()

    async def outcome(self) -> Result:
        await self._answered.wait()
        if self._error:
            raise self._error
        return self._result


class Mailbox:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._send_ordinary, self.ordinary = trio.open_memory_channel[Envelope[Any]](CAPACITY)
        self._send_urgent, self.urgent = trio.open_memory_channel[Envelope[Any]](CAPACITY)
        self.unanswered: set[Envelope[Any]] = set()

    def put(self, envelope: Envelope[Any]) -> None:
        lane = self._send_urgent if envelope.message.urgent else self._send_ordinary
        try:
            lane.send_nowait(envelope)
        except trio.WouldBlock:
            raise Refusal(
                f"{self._owner} is busy: {CAPACITY} requests are waiting. Try again shortly."
            ) from None
        self.unanswered.add(envelope)

    def fail_all(self, error: Refusal) -> None:
        for envelope in self.unanswered:
            envelope.fail(error)
        self.unanswered.clear()

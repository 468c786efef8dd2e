"""The stable reference to an actor: all that anyone else ever holds of it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import trio

from .events import Events
from .jobs import current_job
from .mailbox import Envelope, Mailbox
from .messages import ActorDown, Event, Message, Overdue, Refusal, Result

State = Literal["idle", "starting", "running", "waiting", "restarting", "failed"]
ASK_SECONDS = 30.0


@dataclass(frozen=True)
class Status(Event):
    """Published whenever it changes."""

    name: str
    state: State = "idle"
    restarts: int = 0
    pid: int | None = None
    last_error: str | None = None


class Ref:
    def __init__(self, name: str, events: Events) -> None:
        self.name = name
        self.status = Status(name)
        self.mailbox = Mailbox(name)
        self.wanted = trio.Event()
        self.is_up = False
        # Whether the actor handles `Hush`. Until a first run has shown that, it is taken to.
        self.can_sound = True
        self.removed = False
        self._events = events

    async def ask(self, message: Message[Result], within: float = ASK_SECONDS) -> Result:
        """Starts the actor if need be, and returns its answer or raises a `Refusal`."""
        if self.removed:
            raise ActorDown(f"{self.name} is no longer there.")
        envelope = Envelope(message, current_job.get())
        self.mailbox.put(envelope)
        self.wake()
        try:
            with trio.move_on_after(within):
                return await envelope.outcome()
        finally:
            envelope.abandon()
        raise Overdue(f"{self.name} did not answer within {within:g} s. restart_device replaces it.")

    def tell(self, message: Message[Any]) -> bool:
        """Sends without waiting. It is dropped, and the answer is False, if the actor is down or full."""
        if self.is_up:
            with suppress(Refusal):
                self.mailbox.put(Envelope(message))
                return True
        return False

    def wake(self) -> None:
        """Starts an idle, failed or absent actor without asking it anything."""
        self.wanted.set()

    def update(self, **changes: Any) -> None:
        status = replace(self.status, **changes)
        if status != self.status:
            self.status = status
            self._events.publish(status)

"""One run of an actor, from construction to cleanup."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack
from typing import TYPE_CHECKING, Any

import trio

from .actor import Actor, Context
from .mailbox import Envelope, Mailbox
from .messages import Refusal
from .ref import Ref

if TYPE_CHECKING:
    from .supervisor import Supervisor

Factory = Callable[[Context], Actor]
START_SECONDS = 45.0
CLOSE_SECONDS = 2.0


def leaf_error(error: BaseException) -> BaseException:
    """A nursery wraps even a single error in a group, whose own text says nothing."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe(error: BaseException) -> str:
    error = leaf_error(error)
    return str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"


class Run:
    def __init__(self, ref: Ref, factory: Factory, supervisor: Supervisor) -> None:
        self._ref = ref
        self._factory = factory
        self._supervisor = supervisor
        self._serving = trio.CancelScope()
        self.ready = False
        self.settled = trio.Event()  # ready, or over

    def end(self) -> None:
        self._serving.cancel()

    async def go(self) -> None:
        """Returns after `end`; raises if the actor crashes."""
        async with AsyncExitStack() as last, trio.open_nursery() as nursery:
            context = Context(self._ref, self._supervisor, nursery, last.enter_context(ExitStack()))
            last.push_async_callback(self._end_children, context)  # any that a task opened on its way out
            actor = self._factory(context)
            self._ref.handled = frozenset(actor.handlers)
            try:
                with self._serving:
                    await self._serve(actor, self._ref.mailbox)
            finally:
                self._ref.handled = frozenset()
                await self._close(actor)
                # Tasks first: one that saw its child end would take that for a crash, or start another.
                nursery.cancel_scope.cancel()
                await self._end_children(context)

    async def _serve(self, actor: Actor, mailbox: Mailbox) -> None:
        async with trio.open_nursery() as handling:
            handling.start_soon(self._serve_urgent, actor, mailbox, handling)
            with trio.move_on_after(START_SECONDS) as starting:
                await actor.start()
            if starting.cancelled_caught:
                raise Refusal(f"{self._ref.name} did not start within {START_SECONDS:g} s")
            if self._ref.status.state == "starting":
                self._ref.update(state="running")
            self.ready = True
            self.settled.set()
            async for envelope in mailbox.ordinary:
                handler = actor.handlers.get(type(envelope.message))
                if handler and not handler.holds_queue:
                    handling.start_soon(self._handle, actor, mailbox, envelope)
                else:
                    await self._handle(actor, mailbox, envelope)

    async def _serve_urgent(self, actor: Actor, mailbox: Mailbox, handling: trio.Nursery) -> None:
        async for envelope in mailbox.urgent:
            handling.start_soon(self._handle, actor, mailbox, envelope)

    async def _handle(self, actor: Actor, mailbox: Mailbox, envelope: Envelope[Any]) -> None:
        message = envelope.message
        # A stop is carried out even if whoever asked for it has gone.
        if not envelope.abandoned or message.urgent:
            try:
                envelope.answer(await getattr(actor, actor.handlers[type(message)].method_name)(message))
            except Exception as raised:
                error = leaf_error(raised)
                if not isinstance(error, Refusal):
                    actor.log.exception("handler failed", message_type=type(message).__name__)
                    error = Refusal(f"{self._ref.name} hit a fault ({describe(error)}). See `backline logs`.")
                envelope.fail(error)
        mailbox.unanswered.discard(envelope)

    async def _close(self, actor: Actor) -> None:
        # Shielded, since after cancellation every await would be cancelled too, note-offs included.
        with trio.CancelScope(shield=True):
            try:
                with trio.move_on_after(CLOSE_SECONDS):
                    await actor.close()
            except Exception:
                actor.log.exception("close failed")

    @staticmethod
    async def _end_children(context: Context) -> None:
        for child in reversed(context.children):
            await child.end()

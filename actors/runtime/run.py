"""One run of an actor, from construction to cleanup."""

from contextlib import AsyncExitStack, ExitStack, suppress
from typing import Any

import trio

from .actor import Actor, Context, Factory, Supervision
from .jobs import current_job
from .mailbox import Envelope, Mailbox
from .messages import Hush, Message, Refusal, Result, Stoppable, Stopped
from .ref import Ref

START_SECONDS = 45.0
CLOSE_SECONDS = 2.0
# How long an actor has to confirm silence before it is replaced.
HUSH_SECONDS = 2.0


def leaf_error(error: BaseException) -> BaseException:
    """A nursery wraps even a single error in a group, whose own text says nothing."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe(error: BaseException) -> str:
    error = leaf_error(error)
    return str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"


class Run:
    def __init__(self, ref: Ref, factory: Factory, supervisor: Supervision, follows_a_run: bool) -> None:
        self._follows_a_run = follows_a_run
        self._stops = supervisor.stops
        self._ref = ref
        self._factory = factory
        self._supervisor = supervisor
        self._serving = trio.CancelScope()
        self.mailbox = ref.mailbox
        self.ready = False
        self.settled = trio.Event()  # ready, or over

    def end(self) -> None:
        self._serving.cancel()

    async def go(self) -> None:
        """Returns after `end`; raises if the actor crashes."""
        async with AsyncExitStack() as last, trio.open_nursery() as nursery:
            context = Context(
                self._ref, self._supervisor, nursery, last.enter_context(ExitStack()), self._follows_a_run
            )
            # A task may open one more child while it is being cancelled, so they are ended once more.
            last.push_async_callback(self._end_children, context)
            actor = self._factory(context)
            self._ref.is_up = True
            try:
                with self._serving:
                    await self._serve(actor, self.mailbox)
            finally:
                self._ref.is_up = False
                await self._close(actor)
                # Tasks first: one that saw its child end would take that for a crash, or start another.
                nursery.cancel_scope.cancel()
                await self._end_children(context)

    async def _serve(self, actor: Actor, mailbox: Mailbox) -> None:
        async with trio.open_nursery() as handling:

            def hear_stop(stopped: Stopped) -> None:
                if self._ref.name in stopped.actors:
                    handling.start_soon(self._hush_or_end, actor, Hush(stopped.epoch, stopped.by_person))

            with self._supervisor.events.listening(Stopped, hear_stop):
                handling.start_soon(self._serve_urgent, actor, mailbox, handling)
                caught_up = trio.Event()
                if owed := self._stops.owed_by(self._ref.name):
                    handling.start_soon(self._catch_up, actor, owed, caught_up)
                await self._start(actor)
                if owed:  # or the old stop would silence what is asked for next
                    with trio.move_on_after(HUSH_SECONDS):
                        await caught_up.wait()
                async for envelope in mailbox.ordinary:
                    handler = actor.handlers.get(type(envelope.message))
                    if handler and not handler.holds_queue:
                        handling.start_soon(self._handle, actor, mailbox, envelope)
                    else:
                        await self._handle(actor, mailbox, envelope)

    async def _start(self, actor: Actor) -> None:
        with trio.move_on_after(START_SECONDS) as starting:
            await actor.start()
        if starting.cancelled_caught:
            raise Refusal(f"{self._ref.name} did not start within {START_SECONDS:g} s")
        if self._ref.status.state == "starting":
            self._ref.update(state="running")
        self.ready = True
        self.settled.set()

    async def _hush(self, actor: Actor, hush: Hush) -> str | None:
        return await self._answer(actor, hush) if self._ref.can_sound else None

    async def _hush_or_end(self, actor: Actor, hush: Hush) -> None:
        """An actor that cannot fall silent is replaced, and its next run is asked again."""
        with trio.move_on_after(HUSH_SECONDS), suppress(Refusal):
            self._stops.answer(self._ref.name, hush, await self._hush(actor, hush))
            return
        self.end()

    async def _catch_up(self, actor: Actor, hush: Hush, done: trio.Event) -> None:
        """Handles a stop that came while the actor was down. A new run is not replaced for failing at it."""
        try:
            doubt = await self._hush(actor, hush)
        except Refusal as refusal:
            doubt = str(refusal)
        self._stops.answer(self._ref.name, hush, doubt)
        done.set()

    async def _serve_urgent(self, actor: Actor, mailbox: Mailbox, handling: trio.Nursery) -> None:
        async for envelope in mailbox.urgent:
            handling.start_soon(self._handle, actor, mailbox, envelope)

    async def _handle(self, actor: Actor, mailbox: Mailbox, envelope: Envelope[Any]) -> None:
        # Something urgent is carried out even if whoever asked for it has gone.
        if not envelope.abandoned or envelope.message.urgent:
            current_job.set(envelope.job)
            try:
                with envelope.handling:
                    envelope.answer(await self._answer(actor, envelope.message))
            except Refusal as refusal:
                envelope.fail(refusal)
        mailbox.unanswered.discard(envelope)

    async def _answer(self, actor: Actor, message: Message[Result]) -> Result:
        """Whatever goes wrong in a handler comes out as a `Refusal`."""
        try:
            if isinstance(message, Stoppable):
                self._stops.check(message.epoch)
            result: Result = await getattr(actor, actor.handlers[type(message)].method_name)(message)
        except Exception as raised:
            if isinstance(error := leaf_error(raised), Refusal):
                raise error from None
            actor.log.exception("handler failed", message_type=type(message).__name__)
            raise Refusal(f"{self._ref.name} hit a fault ({describe(error)}). See `backline logs`.") from None
        return result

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

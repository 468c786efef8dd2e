"""Keeps the set list in step with what is heard, whoever changes the music."""

import math
import time
from collections.abc import Callable

import trio

from backline.actors.piece.messages import Accepted, Change, Changed, NewCode, Restore, TookOver
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Display, News, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store
from backline.actors.show.messages import STATE, Hosted

from .state import Pending, ShowState

# A change that waited for its line is heard this long, even if the queue was due before.
GUEST_BARS = 4


class SetList:
    def __init__(self, context: Context, store: Store, piece: Ref, on_change: Callable[[], None]) -> None:
        self._context = context
        self._store = store
        self._piece = piece
        self._on_change = on_change
        self._heard: int | None = None
        self._ours: dict[Change, Pending] = {}
        self.state = ShowState.model_validate(store.recall(STATE, {}))
        self.change = trio.Event()
        context.listen(Accepted, self._accepted)
        context.listen(TookOver, lambda took: self.hear(took.version))

    def begin(self, host: str | None, title: str | None) -> None:
        self.state = ShowState(running=True, host=host, title=title, queued_ever=self.state.queued_ever)
        self.changed()

    def end(self, by_person: bool) -> None:
        if self.state.running:
            self.state.running, self.state.host, self.state.ended_by_person = False, None, by_person
            self.fall_silent()

    def fall_silent(self) -> None:
        if dropped := len(self.state.queue):
            self.tell_host("queue_dropped", f"The music stopped, so the queue of {dropped} was dropped.")
        self.state.fall_silent()
        self.changed()

    async def play(self, change: Change, pending: Pending) -> Changed:
        self._ours[change] = pending
        try:
            return await self._piece.ask(change, within=math.inf)
        finally:
            self._ours.pop(change, None)

    def hear(self, version: int) -> None:
        self._heard = version
        if self.state.running:
            had_queue = bool(self.state.queue)
            self.state.hear(version, time.time())
            if had_queue and not self.state.queue:
                self.tell_host(
                    "queue_empty", "The last queued piece has begun. It plays until it is replaced."
                )
            self.changed()

    def tell_host(self, kind: str, text: str, **details: object) -> None:
        self._context.publish(News(kind, text, details, to=self.state.host))

    def changed(self) -> None:
        self.change.set()
        self.change = trio.Event()
        self._context.publish(Hosted(self.state.host))
        self._context.publish(Display("show", self.state.shown()))
        self._on_change()
        self._context.spawn(self.save_if_possible)

    async def save(self) -> None:
        await self._store.remember(STATE, self.state.model_dump())

    async def save_if_possible(self) -> None:
        """With a full disk the show matters more than its resuming."""
        try:
            await self.save()
        except Refusal as refusal:
            self._context.log.warning("show not stored", reason=str(refusal))

    def _accepted(self, accepted: Accepted) -> None:
        change, changed = accepted.change, accepted.changed
        if changed.status == "stopped" or change.epoch < self._context.stops.epoch:
            return
        ours = self._ours.get(change)
        if ours and not self.state.running:
            self.begin(None, None)
        if not self.state.running:
            return
        pending = ours or self._meaning(change, changed)
        self.state.pending[changed.version] = pending.model_copy(update={"bar": changed.bar or 0})
        self.state.on_air = True
        if changed.version == self._heard:  # a change made at once is heard before it is answered
            self.hear(changed.version)
        else:
            self.changed()

    def _meaning(self, change: Change, changed: Changed) -> Pending:
        """What somebody's change is to the show: a new piece, or an edit of the waiting or playing one."""
        if change.origin == "show" and self.state.queue:  # sent before this actor restarted
            return self.state.queue[0].pending()
        whole = isinstance(change.what, NewCode | Restore)
        title = change.label if whole and change.origin != "hand" else None
        if isinstance(change.what, Restore):
            restored = self.state.piece_of(change.what.version)
            title = restored.title if restored else f"Version {change.what.version}"
        if title and title != (self.state.now and self.state.now.title):
            return Pending(title=title, bars=GUEST_BARS)
        waiting = max(self.state.pending, default=None)
        if waiting and (not whole or change.base == waiting):
            return self.state.pending.pop(waiting)
        return Pending(title=None, bars=GUEST_BARS if changed.status == "scheduled" else 0)

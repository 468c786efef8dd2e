"""Keeps the set list in step with what is heard, whoever changes the music."""

import math
import time

from backline.actors.page.protocol import SET_LIST
from backline.actors.piece.messages import Accepted, Amended, Change, Changed, NewCode, Restore, TookOver
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import News, Stopped
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.signal import Signal
from backline.actors.runtime.store import Store
from backline.actors.show.limits import ShowLimits
from backline.actors.show.memory import STATE
from backline.actors.show.messages import HostChanged, ShowBegan, ShowEnded

from .state import Pending, ShowState

# A change from outside the queue is left to play for this long, even if the queue was due earlier.
OUTSIDE_CHANGE_BARS = 4


class SetList:
    def __init__(self, context: Context, store: Store, limits: ShowLimits, piece: Ref) -> None:
        self._context = context
        self._stops = context.stops
        self._store = store
        self._limits = limits
        self._piece = piece
        self._heard: int | None = None
        self._ours: dict[Change, Pending] = {}
        self.state = store.get(STATE)
        self.host_is_returning = self.state.host is not None
        self.changes = Signal()
        context.listen(Accepted, self._accepted)
        context.listen(Amended, self._amended)
        context.listen(TookOver, lambda took: self.hear(took.version))
        # `stop_music` sends this actor no `Hush`, and may also have come while it was down.
        context.listen(Stopped, lambda _: self.fall_silent())
        if self._stops.came_since(self.state.epoch):
            self.fall_silent()
        else:
            self.changed()

    def begin(self, host: str | None, title: str | None) -> None:
        if self.state.running:
            self._context.publish(ShowEnded())
        self._context.publish(ShowBegan())
        self.state = ShowState(
            running=True, host=host, title=title, epoch=self._stops.epoch, queued_ever=self.state.queued_ever
        )
        self.host_is_returning = False
        self.changed()

    def end(self, by_person: bool) -> None:
        """The person can still end a show that a client or a restart ended first, while its limits last."""
        if self.state.running or by_person:
            self._context.publish(ShowEnded())
        if self.state.running or (by_person and self._limits.in_force):
            self.state.running, self.state.host, self.state.ended_by_person = False, None, by_person
            self.host_is_returning = False
            self.fall_silent()

    def fall_silent(self) -> None:
        if dropped := len(self.state.queue):
            self.tell_host("queue_dropped", f"The music stopped, so the queue of {dropped} was dropped.")
        self.state.fall_silent()
        self.state.epoch = self._stops.epoch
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
        """Call it after every change of `state`."""
        if self.state.running:
            self._limits.impose(self.state.host)
        self._store.set_soon(STATE, self.state)
        self.changes.fire()
        self._context.publish(HostChanged(self.state.host, self.host_is_returning))
        self._context.publish(SET_LIST.show(self.state.shown()))

    def _accepted(self, accepted: Accepted) -> None:
        change, changed = accepted.change, accepted.changed
        if changed.status == "stopped" or self._stops.came_since(change.epoch):
            return
        ours = self._ours.get(change)
        if ours and not self.state.running:
            self.begin(None, None)
        if not self.state.running:
            return
        pending = ours or self._pending_for(change, changed)
        timed = pending.model_copy(update={"bar": changed.bar or 0})
        self.state.pending[self.state.original(changed.version)] = timed
        self.state.on_air = True
        if changed.version == self._heard:  # a change made at once is heard before it is answered
            self.hear(changed.version)
        else:
            self.changed()

    def _amended(self, amended: Amended) -> None:
        if self.state.running:
            self.state.amend(amended.before, amended.after)
            self.changed()

    def _pending_for(self, change: Change, changed: Changed) -> Pending:
        """Decides whether a change begins a new piece, or edits the one that waits or plays."""
        if change.origin == "show" and self.state.queue:  # sent before this actor restarted
            return self.state.queue[0].pending()
        whole = isinstance(change.what, NewCode | Restore)
        title = change.label if whole and change.origin != "hand" else None
        if isinstance(change.what, Restore):
            restored = self.state.piece_of(change.what.version)
            title = restored.title if restored else f"Version {change.what.version}"
        if title and title != (self.state.now and self.state.now.title):
            return Pending(title=title, bars=OUTSIDE_CHANGE_BARS)
        waiting = max(self.state.pending, default=None)
        amendments = [after for after, original in self.state.amended.items() if original == waiting]
        if waiting and any(map(change.builds_on, [waiting, *amendments])):
            return self.state.pending.pop(waiting)
        return Pending(title=None, bars=OUTSIDE_CHANGE_BARS if changed.status == "scheduled" else 0)

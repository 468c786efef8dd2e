"""The one record of stops: how many there have been, and which actors have yet to fall silent for one.

The *epoch* is the number of stops so far. Work that leads to sound carries the epoch in which it was asked
for, and is dropped once the epoch has moved on. It is a count and not a time, so setting the clock
changes nothing. The record is stored, so a stop also reaches an actor whose next run is in the next daemon.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import trio
from pydantic import BaseModel

from .events import Events
from .messages import Hush, Stopped, StoppedFirst
from .signal import Signal
from .store import Slot, Store


class StopRecord(BaseModel):
    epoch: int = 0
    # The epoch that the latest stop of the whole rig began. `stop_music` leaves it alone.
    rig_epoch: int = 0
    by_person: bool = False
    owing: set[str] = set()  # the actors that have not handled a `Hush` since they were told to stop


RECORD = Slot("runtime.stops", StopRecord, StopRecord())


class Stops:
    def __init__(self, store: Store, events: Events) -> None:
        self._store = store
        self._events = events
        self._record = store.get(RECORD)
        self._first_epoch = self._record.epoch
        self.daemon_id = secrets.token_hex(8)
        # The epoch of the latest stop that each actor was told of. An answer to an earlier one is not enough.
        self._told_at: dict[str, int] = {}
        # Each actor's latest answer: the epoch that it was for, and what is in doubt.
        self._answers: dict[str, tuple[int, str | None]] = {}
        self._answered = Signal()

    @property
    def epoch(self) -> int:
        return self._record.epoch

    def came_since(self, epoch: int) -> bool:
        return epoch < self._record.epoch

    def own_epoch(self, epoch: int, daemon_id: str | None) -> int:
        """An epoch that another daemon gave out is before every stop of this one, whatever its number.

        The number can be ahead of ours, since a full disk or a repair can leave the stored count behind.
        """
        return epoch if daemon_id == self.daemon_id else min(epoch, self._first_epoch)

    def rig_stopped_since(self, epoch: int) -> bool:
        """Like `came_since`, for sound that `stop_music` leaves alone."""
        return epoch < self._record.rig_epoch

    def check(self, epoch: int) -> None:
        """Raises `StoppedFirst` if a stop has come since."""
        if self.came_since(epoch):
            raise StoppedFirst

    @contextmanager
    def unless_stopped(self, epoch: int) -> Iterator[None]:
        """A stop cancels the block, which then raises `StoppedFirst`."""
        self.check(epoch)
        with trio.CancelScope() as scope, self._events.listening(Stopped, lambda _: scope.cancel()):
            yield
        if scope.cancelled_caught:
            raise StoppedFirst

    # The rest is for the supervisor and its runs.

    def begin(self, actors: Iterable[str], by_person: bool, whole_rig: bool) -> None:
        record, told = self._record, frozenset(actors)
        record.epoch += 1
        record.rig_epoch = record.epoch if whole_rig else record.rig_epoch
        record.by_person = by_person
        record.owing |= told
        self._told_at |= dict.fromkeys(told, record.epoch)
        self._store.set_soon(RECORD, record)
        self._events.publish(Stopped(record.epoch, by_person, told))

    def owed_by(self, actor: str) -> Hush | None:
        return Hush(self.epoch, self._record.by_person) if actor in self._record.owing else None

    def answer(self, actor: str, hush: Hush, doubt: str | None, still_owing: bool = False) -> None:
        """`still_owing` is for an actor that could not handle it, whose next run is to get it again."""
        if hush.epoch >= self._answers.get(actor, (0, None))[0]:
            self._answers[actor] = (hush.epoch, doubt)
        if not still_owing and hush.epoch >= self._told_at.get(actor, 0):
            self._record.owing.discard(actor)
            self._store.set_soon(RECORD, self._record)
        self._answered.fire()

    async def doubts(self, actors: Iterable[str], epoch: int, within: float) -> dict[str, str | None]:
        """The answers to the stop that began `epoch`. An actor that gave none in time is left out."""
        asked = list(actors)

        def answers() -> dict[str, str | None]:
            latest = {actor: self._answers.get(actor, (-1, None)) for actor in asked}
            return {actor: doubt for actor, (answered, doubt) in latest.items() if answered >= epoch}

        with trio.move_on_after(within):
            await self._answered.until(lambda: len(answers()) == len(asked))
        return answers()

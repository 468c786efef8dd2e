"""Follows a change that answers a request, until it is heard or it is certain that it never will be."""

from collections.abc import Callable
from contextlib import suppress

from backline.actors.page.messages import PageJoined
from backline.actors.page.protocol import Fault
from backline.actors.piece.messages import Accepted, Amended, GetState, MusicStopped, PieceState, TookOver
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import News, Refusal, Stopped
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.signal import Signal
from backline.actors.show.memory import AnsweringChange
from backline.actors.show.messages import SettleRequest

from .store import RequestStore

STOPPED, REPLACED, FAILED, GONE = "was stopped", "was replaced", "failed", "was lost"


class Applying:
    """`changed` is called whenever a request begins to wait for another version."""

    def __init__(self, context: Context, requests: RequestStore, piece: Ref, changed: Callable[[], None]):
        self._context = context
        self._requests = requests
        self._piece = piece
        self._changed = changed
        # The page may report on a version before that is announced as accepted.
        self._last_heard: int | None = None
        self._last_failed: int | None = None
        self._in_doubt = Signal()
        context.listen(Accepted, self._accepted)
        context.listen(Amended, self._amended)
        context.listen(TookOver, lambda took: self._hear(took.version))
        context.listen(Fault, self._fault)
        context.listen(Stopped, lambda _: self._stopped())
        context.listen(MusicStopped, lambda _: self._stopped())
        context.listen(PageJoined, lambda _: self._in_doubt.fire())

    async def run(self) -> None:
        """Asks what plays whenever events may have been missed, as when the page had no link."""
        for request, change in self._requests.changes.items():
            if change.is_decided:
                self._context.spawn(self._settle, request, change)
        while True:
            doubt = self._in_doubt.next
            if undecided := self._undecided():
                with suppress(Refusal):
                    self._compare(await self._piece.ask(GetState()), undecided)
            await doubt.wait()

    def _undecided(self) -> dict[int, AnsweringChange]:
        return {request: each for request, each in self._requests.changes.items() if not each.is_decided}

    def _compare(self, music: PieceState, changes: dict[int, AnsweringChange]) -> None:
        if music.playing and music.version:
            self._hear(music.version)
        coming = [music.waiting and music.waiting["version"]]
        if music.resuming or music.audio == "needs_click":
            coming.append(music.version)
        for request, change in changes.items():
            if self._context.stops.came_since(change.epoch):
                self._decide(request, change, fate=STOPPED)
            elif not any(version in coming for version in change.versions):
                self._decide(request, change, fate=GONE)

    def _accepted(self, accepted: Accepted) -> None:
        change, version = accepted.change, accepted.changed.version
        for request, earlier in self._undecided().items():
            if version in earlier.versions or any(map(change.builds_on, earlier.versions)):
                earlier.versions.append(version)
            elif request != change.answering:
                self._decide(request, earlier, fate=REPLACED)
        if change.answering is not None:
            answering = AnsweringChange(versions=[version], client=change.client, epoch=change.epoch)
            self._requests.changes[change.answering] = answering
            if accepted.changed.status in ("playing", "playing_with_problems"):
                self._decide(change.answering, answering, heard=version)
            elif self._context.stops.came_since(change.epoch):
                self._decide(change.answering, answering, fate=STOPPED)
        if version == self._last_heard:
            self._hear(version)
        elif version == self._last_failed:
            self._fail(version)
        self._save()

    def _amended(self, amended: Amended) -> None:
        for change in self._carried_by(amended.before).values():
            change.versions.append(amended.after)
            self._save()

    def _carried_by(self, version: int) -> dict[int, AnsweringChange]:
        return {request: each for request, each in self._undecided().items() if version in each.versions}

    def _hear(self, version: int) -> None:
        self._last_heard = version
        for request, change in self._carried_by(version).items():
            self._decide(request, change, heard=version)

    def _fault(self, fault: Fault) -> None:
        if fault.fatal:
            self._fail(fault.version)
            self._in_doubt.fire()  # one that fails at once is never accepted, yet has replaced what waited

    def _fail(self, version: int) -> None:
        self._last_failed = version
        for request, change in self._carried_by(version).items():
            self._decide(request, change, fate=FAILED)

    def _stopped(self) -> None:
        self._last_heard = None
        for request, change in self._undecided().items():
            self._decide(request, change, fate=STOPPED)

    def _decide(
        self, request: int, change: AnsweringChange, heard: int | None = None, fate: str | None = None
    ) -> None:
        if not change.is_decided and self._requests.changes.get(request) is change:
            change.heard, change.fate = heard, fate
            self._requests.save_changes()
            self._context.spawn(self._settle, request, change)

    def _save(self) -> None:
        self._requests.save_changes()
        self._changed()

    async def _settle(self, request: int, change: AnsweringChange) -> None:
        """It goes through the mailbox, since requests are changed one at a time."""
        try:
            await self._context.ref.ask(SettleRequest(request))
        except Refusal as refusal:
            text = f"Version {change.versions[-1]} closed no request. {refusal}"
            self._context.publish(News("request_not_closed", text, refusal.details, to=change.client))

"""Making a change so that it can be taken back, and reporting it truthfully."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from backline.actors.library.sources.lexicon_api import LexiconUnreachable
from backline.actors.runtime.messages import Json, Refusal

from ..library import Library

REASONS_SHOWN = 40
State = Json | None  # None: the thing does not exist


class Subject(ABC):
    """One thing that can be changed. `ref` is what the journal keeps in order to find it again."""

    kind: ClassVar[str]

    def __init__(self, library: Library, ref: Json) -> None:
        self.library = library
        self.lexicon = library.lexicon
        self.ref = ref

    @abstractmethod
    async def read(self) -> State:
        """Its present state, read from the source and never from the snapshot."""

    @abstractmethod
    async def write(self, current: State, wanted: State) -> State:
        """Returns what is there afterwards. Creating a thing puts its id in `ref`."""

    async def restorable(self, current: State, earlier: State) -> State:
        """As much of an earlier state as can be had again."""
        return earlier

    def took(self, wanted: State, stored: State) -> bool:
        return stored == wanted


class Change:
    """One write that a client has asked for. The journal has it already, under `change_id`."""

    def __init__(self, library: Library, client: str, change_id: int) -> None:
        self.client = client
        self._journal = library.journal
        self._id = change_id
        self._numbered = 0
        self._kept: set[int] = set()

    @property
    def id(self) -> int | None:
        """None as long as nothing has been changed."""
        return self._id if self._kept else None

    async def begin_undo(self, change_id: int | None) -> Json:
        return await self._journal.begin_undo(self._id, self.client, change_id)

    async def note(self, step: Json | None, number: int | None = None) -> int:
        if number is None:
            number = self._numbered = self._numbered + 1
        await self._journal.put_step(self._id, number, step)
        (self._kept.add if step else self._kept.discard)(number)
        return number

    async def make(self, subject: Subject, before: State, wanted: State) -> bool:
        """False if there was nothing to do. The step is in the journal before anything is written."""

        def step(after: State) -> Json | None:
            made = {"kind": subject.kind, "ref": dict(subject.ref), "before": before, "after": after}
            return None if after == before else made

        if not (planned := step(wanted)):
            return False
        number, failure = await self.note(planned), None
        try:
            try:
                stored = await subject.write(before, wanted)
            except LexiconUnreachable:
                raise
            except Refusal as refusal:  # Lexicon can report failure after it has written
                failure, stored = refusal, await subject.read()
        except LexiconUnreachable as unreachable:
            subject.lexicon.expire()
            await self.note(step(wanted), number)
            raise LexiconUnreachable(f"{unreachable} This write is unconfirmed.", change_id=self.id) from None
        if step(stored) != planned:
            await self.note(step(stored), number)
        if stored == before or not subject.took(wanted, stored):
            reason = str(failure or "Lexicon answered yes, but did not store what was asked.")
            raise Refusal(reason, **({"change_id": self.id} if self.id else {}))
        return True


async def for_each(
    change: Change, ids: Sequence[int], work: Callable[[int], Awaitable[bool]], name: str = "track_ids"
) -> Json:
    """Runs `work` at each place in `ids`, and accounts for every one. It stops if Lexicon goes away."""
    changed: list[int] = []
    failures: dict[str, list[int]] = defaultdict(list)
    for place, each in enumerate(ids):
        try:
            changed += [each] if await work(place) else []
        except LexiconUnreachable as unreachable:
            if change.id is None:
                raise
            failures[str(unreachable)].append(each)
            failures["Not attempted, since Lexicon went away."] += ids[place + 1 :]
            break
        except Refusal as refusal:
            failures[str(refusal) if len(failures) < REASONS_SHOWN else "Failed for other reasons."].append(
                each
            )
    failed = [{"reason": reason, name: which} for reason, which in failures.items() if which]
    unchanged = len(ids) - len(changed) - sum(map(len, failures.values()))
    reply = {"change_id": change.id, "changed": len(changed), "unchanged": unchanged}
    if not failed:
        return {"status": "done"} | reply
    if not changed:
        raise Refusal(f"No change is confirmed. {failed[0]['reason']}", **reply, failed=failed)
    return {"status": "partial"} | reply | {f"changed_{name}": changed, "failed": failed}

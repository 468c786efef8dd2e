"""What the ear keeps for the next daemon."""

from dataclasses import dataclass, field
from pathlib import Path

from backline.actors.runtime.claims import Claims
from backline.actors.runtime.messages import Json
from backline.actors.runtime.store import Slot, Store


@dataclass(frozen=True)
class StoredRecording:
    source: str
    paths: list[Path]
    since: float  # by the wall clock
    bars: int | None
    gaps: list[Json] = field(default_factory=list)


RECORDINGS = Slot[list[StoredRecording]]("ear.recordings", list[StoredRecording], [])
# By source, what a run found cut short and ended. No client may have been there for the news.
CUT_SHORT = Slot[dict[str, Json]]("ear.cut_short", dict[str, Json], {})


def must_wake(store: Store) -> bool:
    return bool(store.get(RECORDINGS))


def hold_files(claims: Claims, source: str, paths: list[Path]) -> None:
    claims.hold(("ear", source), paths)


def hold_stored_files(store: Store, claims: Claims) -> None:
    """A new daemon calls this at once, since a tool may ask for one of these paths before the ear is up."""
    for stored in store.get(RECORDINGS):
        hold_files(claims, stored.source, stored.paths)

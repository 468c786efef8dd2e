"""What can be asked of the library, and the values that the worker's functions take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from backline.actors.runtime.messages import Json, Message

LARGEST_WRITE = 500

TagName = int | str  # an id, a label or Category/Label
PlaylistName = int | str  # an id, a path or a name
PlayerId = int | str  # a library track's id, a stream's name, or "" for an empty player
KeyRule = Literal["strict", "diagonals", "any"]


@dataclass(frozen=True)
class CallWorker(Message[Json]):
    """Runs one of the functions in worker/functions.py, and answers with its reply for the client."""

    function: str
    arguments: Sequence[Any]


@dataclass(frozen=True)
class MakeChange(Message[Json]):
    """The same for a function that writes, which is named after its tool. The journal hears of it first."""

    function: str
    arguments: Sequence[Any]
    client: str


@dataclass(frozen=True)
class SetLastTold(Message[None]):
    """A client has been told what the player holds. Sent after the reply, which a cancelled call misses."""

    client: str
    player_id: PlayerId


@dataclass(frozen=True)
class GetLastTold(Message[PlayerId | None]):
    client: str


@dataclass(frozen=True)
class View:
    """Which part of a list to show, and how much of each track."""

    limit: int | None = None
    offset: int = 0
    fields: Sequence[str] | None = None
    full: bool = False


@dataclass(frozen=True)
class MixRules:
    keys: KeyRule = "strict"
    tempo_tolerance: float = 6.0  # percent
    ratios: bool = False  # half, double and 3:2 tempo


@dataclass(frozen=True)
class Shape:
    """The length and the energy arc that a set must have."""

    minutes: float | None = None
    count: int | None = None
    energy: Sequence[float] = ()
    energy_tolerance: float = 2.0
    length_tolerance: float = 2.0  # percent
    overlap_seconds: float = 0.0


@dataclass(frozen=True)
class WantedSet:
    shape: Shape
    rules: MixRules
    start_track_id: int | None
    start_key: str | None
    filter: Json
    prefer: Sequence[Json]
    seed: int | None


@dataclass(frozen=True)
class TrackUpdate:
    track_id: int
    add_tags: Sequence[TagName]
    remove_tags: Sequence[TagName]
    edits: Json

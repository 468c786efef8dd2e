"""What can be asked of the library. Each request is answered by the worker, with JSON for the client."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from backline.actors.runtime.messages import Json, Message

LARGEST_WRITE = 500

TagName = int | str  # an id, a label or Category/Label
PlaylistName = int | str  # an id, a path or a name
PlayerId = int | str | None  # a library track's id, a stream's name, or nothing loaded
KeyRule = Literal["strict", "diagonals", "any"]


@dataclass(frozen=True)
class Request:
    pass


@dataclass(frozen=True)
class Ask(Message[Json]):
    client: str
    request: Request


@dataclass(frozen=True)
class Heard(Message[None]):
    """A client has been told what the player holds. Sent after the reply, which a cancelled call misses."""

    client: str
    player_id: PlayerId


@dataclass(frozen=True)
class View:
    """Which part of a list to show, and how much of each track."""

    limit: int | None = None
    offset: int = 0
    fields: Sequence[str] | None = None
    full: bool = False


@dataclass(frozen=True)
class Summarise(Request):
    offset: int


@dataclass(frozen=True)
class ListPlaylists(Request):
    tree: bool
    view: View


@dataclass(frozen=True)
class ListTags(Request):
    offset: int


@dataclass(frozen=True)
class ReadPlaylist(Request):
    playlist: PlaylistName
    view: View


@dataclass(frozen=True)
class Search(Request):
    filter: Json
    sort: str | None
    view: View


@dataclass(frozen=True)
class ReadTrack(Request):
    track_id: int
    offset: int


@dataclass(frozen=True)
class MixRules:
    keys: KeyRule = "strict"
    tempo_tolerance: float = 6.0  # percent
    ratios: bool = False  # half, double and 3:2 tempo


@dataclass(frozen=True)
class FindSimilar(Request):
    track_id: int
    rules: MixRules
    filter: Json
    view: View


@dataclass(frozen=True)
class Shape:
    """What a set must come to."""

    minutes: float | None = None
    count: int | None = None
    energy: Sequence[float] = ()
    energy_tolerance: float = 2.0
    length_tolerance: float = 2.0  # percent
    overlap_seconds: float = 0.0


@dataclass(frozen=True)
class BuildSet(Request):
    shape: Shape
    rules: MixRules
    start_track_id: int | None
    start_key: str | None
    filter: Json
    prefer: Sequence[Json]
    seed: int | None
    view: View


@dataclass(frozen=True)
class Export(Request):
    format: Literal["m3u8", "rekordbox"]
    playlist: PlaylistName | None
    track_ids: Sequence[int] | None
    name: str | None
    path: Path


@dataclass(frozen=True)
class ReadPlayer(Request):
    pass


@dataclass(frozen=True)
class AwaitTrackChange(Request):
    since: int | str | None  # "" is an empty player, and None whatever it holds now
    seconds: float


@dataclass(frozen=True)
class Audition(Request):
    track_id: int
    from_seconds: float
    epoch: int


@dataclass(frozen=True)
class RunCommand(Request):
    action: str | None
    parameters: Json
    confirmed: bool
    epoch: int


@dataclass(frozen=True)
class CreateCategory(Request):
    label: str


@dataclass(frozen=True)
class CreateTag(Request):
    category: int | str
    label: str


@dataclass(frozen=True)
class SetTags(Request):
    track_id: int
    tags: Sequence[TagName]


@dataclass(frozen=True)
class ApplyTags(Request):
    tags: Sequence[TagName]
    track_ids: Sequence[int] | None
    filter: Json | None
    expected_count: int | None


@dataclass(frozen=True)
class TrackUpdate:
    track_id: int
    add_tags: Sequence[TagName]
    remove_tags: Sequence[TagName]
    edits: Json


@dataclass(frozen=True)
class UpdateTracks(Request):
    updates: Sequence[TrackUpdate]


@dataclass(frozen=True)
class CreatePlaylist(Request):
    name: str
    parent: PlaylistName | None
    track_ids: Sequence[int]


@dataclass(frozen=True)
class CreateSmartlist(Request):
    name: str
    parent: PlaylistName | None
    rules: Sequence[dict[str, Any]]
    match_all: bool


@dataclass(frozen=True)
class AddToPlaylist(Request):
    playlist: PlaylistName
    track_ids: Sequence[int]


@dataclass(frozen=True)
class RemoveFromPlaylist(Request):
    playlist: PlaylistName
    track_ids: Sequence[int]
    allow_empty: bool


@dataclass(frozen=True)
class DeletePlaylist(Request):
    playlist: PlaylistName
    allow_playlist: bool


@dataclass(frozen=True)
class WriteFileTags(Request):
    track_ids: Sequence[int]
    fields: Sequence[str] | None
    confirmed: bool
    offset: int


@dataclass(frozen=True)
class Relink(Request):
    folders: Sequence[str]
    track_ids: Sequence[int] | None
    confirmed: bool
    offset: int


@dataclass(frozen=True)
class Undo(Request):
    change_id: int | None

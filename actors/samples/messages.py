"""What the page asks about sounds. Paths are relative to the page's secret samples address."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from backline.actors.runtime.messages import Json, Message, Refusal

# As in a Strudel sample map: variants in order of `n`, or the same for each recorded note.
Files = Sequence[str] | Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class StandIn:
    files: Files
    says: str  # for the reply: what plays instead, and how to get the real sound


@dataclass(frozen=True)
class Sound:
    """The page tries `files`, and plays `stand_in` if there are none or they do not load in time.

    With neither, the sound cannot play: `reason` says why, and `nearest` what may have been meant.
    """

    files: Files | None = None
    stand_in: StandIn | None = None
    reason: str | None = None
    nearest: Sequence[str] = ()


@dataclass(frozen=True)
class LookUp(Message[Mapping[str, Sound]]):
    """Lower-case names that Strudel itself does not have; `.bank("RolandTR909")` makes `rolandtr909_bd`.

    `own/NAME` asks only the person's folders, which is quick, and is left out if they have no such sound.
    """

    names: tuple[str, ...]


@dataclass(frozen=True)
class Asset:
    file: Path
    media_type: str


@dataclass(frozen=True)
class Fetch(Message[Asset]):
    """A path from `Sound`, or `mirror/HOST/PATH` for any https address that pattern code or a soundfont
    asks for. It is percent-encoded, as in a URL."""

    path: str


class Unavailable(Refusal):
    """Allowed, but not available now: offline, downloads off, or gone from its host."""


class Unreachable(Unavailable):
    """The host, the network or the disk is at fault, so the next file would fail too."""


@dataclass(frozen=True)
class ListSounds(Message[Json]):
    category: str | None = None
    query: str | None = None
    offset: int = 0


@dataclass(frozen=True)
class PackProgress:
    done: int
    total: int
    failures: Sequence[str]


@dataclass(frozen=True)
class FetchPack(Message[PackProgress]):
    """Downloads for about a second, from the pack's file number `start`. Ask again from `done`.

    With no `start` it renews the pack's list. The downloads end soon after the asking does.
    """

    pack: str
    start: int | None = None

"""What others ask of the page, and what they hear from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from backline.actors.runtime.messages import Event, Json, Message


@dataclass(frozen=True)
class Waiting:
    version: int
    bar: float


@dataclass(frozen=True)
class Playback(Event):
    """What the page does, published at each change. Version 0 is a hand edit that is not stored yet."""

    audio: Literal["running", "locked"]
    version: int | None
    waiting: Waiting | None
    epoch: int

    @property
    def has_music(self) -> bool:
        return self.version is not None or self.waiting is not None


@dataclass(frozen=True)
class Problem:
    message: str
    fix: str | None = None
    track: str | None = None
    line: int | None = None

    def as_json(self) -> Json:
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Fault(Event):
    """Something went wrong while a version played. If `fatal`, the page has dropped that version."""

    version: int
    problem: Problem
    fatal: bool


@dataclass(frozen=True)
class Metered(Event):
    peak: float  # the highest sample at the page's output in the last half second
    late_events: int  # dropped since the page was loaded, because they were overdue


@dataclass(frozen=True)
class Dropout(Event):
    """The page's output lost sound, because its audio clock fell behind or its events were overdue."""

    at: float  # when it began, in `time.monotonic()`
    seconds: float  # how much was lost
    bar: float | None
    cause: Literal["overload", "late_events"]
    shed: int  # how many ringing tails were cut to catch up


@dataclass(frozen=True)
class PageJoined(Event):
    """A page became the one that plays. `edits` and `stopped` are what the person did with no daemon."""

    playback: Playback
    edits: tuple[str, ...] = ()
    stopped: bool = False


@dataclass(frozen=True)
class PageAway(Event):
    """The link is down or, if `reloading`, the page is bringing its frame back by itself."""

    reloading: bool = False


@dataclass(frozen=True)
class PageSaid(Event):
    """A notice from the page that is not the page actor's own business. Validate it before use."""

    method: str
    params: Mapping[str, Any]


@dataclass(frozen=True)
class PageInfo:
    url: str
    open: bool
    audio: Literal["running", "needs_click", "no_page"]
    note: str | None = None


@dataclass(frozen=True)
class Open(Message[PageInfo]):
    """Opens the page unless one is there, and waits for it. `headless` is in place of a window."""

    headless: bool = False


@dataclass(frozen=True)
class Revive(Message[bool]):
    """Waits for a lost page, and replaces a browser of ours that crashed. One that was closed stays so."""


@dataclass(frozen=True)
class Reintroduce(Message[None]):
    """Publishes `PageJoined` again, for a listener that has restarted."""


@dataclass(frozen=True)
class AskPage(Message[Json]):
    """Calls one of the page's handlers. Bytes under the key `payload` travel as they are, both ways.

    Without `opening` it is refused when no page is open. Validate the answer before use.
    """

    method: str
    params: Mapping[str, Any] = field(default_factory=dict)
    within: float = 10.0
    opening: bool = False


@dataclass(frozen=True)
class Volume:
    db: float = 0.0
    ceiling_db: float = 0.0  # the person's own setting


@dataclass(frozen=True)
class SetVolume(Message[Volume]):
    db: float
    by_person: bool

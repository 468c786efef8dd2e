"""The clock, and the events that a piece sends beyond the page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from backline.actors.runtime.messages import Event, Message

from .tempo_map import Segment as Segment
from .tempo_map import TempoMap as TempoMap


@dataclass(frozen=True)
class Clock(Event):
    """The transport's state, published at each change and, to keep up with drift, twice a second.

    Times are when the page's sound is heard. `tempo` is None while nothing plays: whatever follows
    the piece then drops its queue and releases its notes. A piece starts from silence at bar 0.
    """

    tempo: TempoMap | None = None
    source: str = "own"  # "page", "own" while the page is away, or the name of what is followed
    epoch: int = 0
    # Changes when the bar count starts anew or jumps, as opposed to being corrected for drift.
    take: int = 0


@dataclass(frozen=True)
class GetClock(Message[Clock]):
    pass


@dataclass(frozen=True)
class Anchor(Message[None]):
    """The page's account of its own clock; None says that it has stopped."""

    tempo: TempoMap | None
    epoch: int
    take: int


@dataclass(frozen=True)
class PageLost(Message[None]):
    """The transport keeps the beat by itself until a page joins."""


@dataclass(frozen=True)
class Follow(Message[None]):
    """An outside clock's estimate, sent about once a beat. A playing page bends its tempo and phase
    within the bar to it, whatever the code says. None gives the tempo back to the code."""

    source: str
    tempo: TempoMap | None


@dataclass(frozen=True)
class Leader(Event):
    """Passes the latest `Follow` on."""

    tempo: TempoMap | None


@dataclass(frozen=True)
class Cue:
    """One event of `.midi(target, options)`, `.sc(target)` or `.osc()`. Untrusted: pattern code made it."""

    track: str
    target: str | None
    options: Mapping[str, Any]
    controls: Mapping[str, Any]  # the event's Strudel controls; `note` is always a MIDI number
    bar: float
    cps: float
    seconds: float  # how long it lasts
    at: float = 0.0  # when it is to be heard; unset in `VetCues`


@dataclass(frozen=True)
class PlayCues(Message[None]):
    """Told to an output about 200 ms ahead (70 ms at the start from silence), in order of time."""

    cues: tuple[Cue, ...]
    epoch: int


@dataclass(frozen=True)
class Objection:
    """`fatal` fails the change. Otherwise it is a problem in the reply, as an unplugged instrument is."""

    track: str
    message: str
    fix: str | None = None
    fatal: bool = False


@dataclass(frozen=True)
class VetCues(Message[tuple[Objection, ...]]):
    """Asked of an output before a change takes over, with the distinct cues of the bars checked.

    With `prepare` the change is about to play, so the output opens what it needs; without, it starts nothing.
    """

    cues: tuple[Cue, ...]
    prepare: bool

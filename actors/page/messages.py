"""What others ask of the page, and what they hear from it."""

from dataclasses import dataclass
from typing import Literal

from backline.actors.runtime.messages import Event, Message

from .protocol import Answer, EditsStored, Playback, ToPage, UnsentEdits, Volume


@dataclass(frozen=True)
class PageJoined(Event):
    """A page became the one that plays."""

    playback: Playback


@dataclass(frozen=True)
class EditsOffered(Event):
    """What the person played with no daemon. `ConfirmEdits` answers each."""

    edits: tuple[UnsentEdits, ...]


@dataclass(frozen=True)
class ConfirmEdits(Message[None]):
    stored: EditsStored


@dataclass(frozen=True)
class PageAway(Event):
    """The link is down or, if `reloading`, the page is bringing its frame back by itself."""

    reloading: bool = False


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
    """Waits for a lost page, lets a standby tab take over, or replaces a browser of ours that crashed."""


@dataclass(frozen=True)
class Reintroduce(Message[None]):
    """Publishes `EditsOffered` and `PageJoined` again, for a listener that has restarted."""


@dataclass(frozen=True)
class AwaitReturn(Message[None]):
    """Returns once a page that is thought to play on without its link is back, or is overdue."""


@dataclass(frozen=True)
class CallPage(Message[Answer]):
    """Passes a call on to the page that plays. Without `opening` it is refused when no page is open.

    A call that leads to sound gives its `epoch`, and is refused if a stop comes before it leaves.
    """

    call: ToPage[Answer]
    within: float = 10.0
    opening: bool = False
    epoch: int | None = None


@dataclass(frozen=True)
class SetVolume(Message[Volume]):
    db: float
    by_person: bool

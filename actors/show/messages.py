"""What the page and the clients ask of the show. `client` is always the caller's id."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from backline.actors.piece.messages import Origin
from backline.actors.runtime.messages import Event, Json, Message

# Keys of the store, which tell a new daemon whether to wake the show, and whom it limits meanwhile.
REQUESTS_OPEN = "show.requests_open"
STATE = "show.state"

Title = Annotated[str, Field(max_length=200)]
Length = Annotated[int, Field(ge=1, le=4096)]
Fade = Annotated[float, Field(ge=0, le=256)]


class Pointed(BaseModel):
    """What a person right-clicked on."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)
    kind: Literal["line", "track", "note", "error"]
    text: str
    line: Annotated[int, Field(ge=0, lt=1 << 53)] | None = None
    track: str | None = None
    version: Annotated[int, Field(ge=0, lt=1 << 53)] | None = None
    bar: float | None = None


@dataclass(frozen=True)
class SubmitRequest(Message[int]):
    text: str
    pointed: Pointed | None = None


@dataclass(frozen=True)
class DismissRequest(Message[None]):
    id: int


@dataclass(frozen=True)
class AnswerRequest(Message[Json]):
    id: int
    message: str


@dataclass(frozen=True)
class CollectRequests(Message[Json]):
    client: str
    after_wait: bool = False


@dataclass(frozen=True)
class MentionRequests(Message[list[Json]]):
    """The news for a reply that is about something else."""

    client: str


@dataclass(frozen=True)
class AwaitRequests(Message[None]):
    """Answers when there is something to take. It takes nothing, since its caller may have gone by then."""

    client: str
    seconds: float


@dataclass(frozen=True)
class SetWaking(Message[None]):
    client: str
    on: bool


@dataclass(frozen=True)
class WatchRequests(Message[Json]):
    """A line for each request after that id, or for each open one. With `client`, only those that wake it."""

    after: int | None
    client: str | None
    seconds: float


@dataclass(frozen=True)
class StartShow(Message[None]):
    client: str
    title: str | None


@dataclass(frozen=True)
class PlayPattern(Message[Json]):
    client: str
    origin: Origin
    epoch: int
    code: str
    title: str | None
    fade_bars: float
    bars: int | None
    answering: int | None


class ShowPiece(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)
    code: str
    title: Title
    bars: Length
    announce: str | None = None
    fade_bars: Fade | None = None


@dataclass(frozen=True)
class QueuePieces(Message[Json]):
    client: str
    epoch: int
    pieces: tuple[ShowPiece, ...]
    replace: bool


@dataclass(frozen=True)
class GetSetList(Message[Json]):
    offset: int


@dataclass(frozen=True)
class Hosted(Event):
    """This client runs a show from now on, and so reads text from strangers."""

    client: str | None

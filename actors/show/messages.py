"""What the page and the clients ask of the show. `client` is always the caller's id."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from backline.actors.runtime.messages import Json, Message

# The store's key for a flag that tells the next daemon to wake the show.
REQUESTS_OPEN = "show.requests_open"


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
class Submit(Message[int]):
    text: str
    pointed: Pointed | None = None


@dataclass(frozen=True)
class Dismiss(Message[None]):
    id: int


@dataclass(frozen=True)
class Answer(Message[Json]):
    id: int
    message: str


@dataclass(frozen=True)
class TakeRequests(Message[Json]):
    client: str
    with_open: bool = False


@dataclass(frozen=True)
class MentionRequests(Message[list[Json]]):
    """The news for a reply that is about something else."""

    client: str


@dataclass(frozen=True)
class AwaitRequests(Message[Json]):
    """Answers when there is something to take. It takes nothing, since its caller may have gone by then."""

    client: str
    seconds: float


@dataclass(frozen=True)
class SetWaking(Message[None]):
    client: str
    on: bool


@dataclass(frozen=True)
class Watch(Message[Json]):
    """A line for each request after that id, or for each open one. With `client`, only those that wake it."""

    after: int | None
    client: str | None
    seconds: float

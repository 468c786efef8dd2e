"""Listening and recording, which the ear does, and exports, which have an actor of their own."""

from dataclasses import dataclass
from typing import Literal

from backline.actors.runtime.claims import Claim
from backline.actors.runtime.messages import Json, Message

LONGEST_LISTEN_SECONDS = 40

Format = Literal["wav", "stems", "midi", "code"]


@dataclass(frozen=True)
class Heard:
    measures: Json
    png: bytes | None


@dataclass(frozen=True)
class Listen(Message[Heard]):
    cancellable = True
    source: str
    bars: int | None
    seconds: float | None
    picture: bool


@dataclass(frozen=True)
class StartRecording(Message[Json]):
    source: str
    claim: Claim
    bars: int | None


@dataclass(frozen=True)
class StopRecording(Message[Json]):
    """Without a source, every recording. If none runs, the answer is about the one that ended last."""

    source: str | None


@dataclass(frozen=True)
class Export(Message[Json]):
    """The claim is a folder's for stems. Nothing appears there unless the whole export succeeds."""

    cancellable = True
    format: Format
    code: str
    claim: Claim
    from_bar: int
    bars: int
    beats_per_bar: float
    tail_seconds: float
    sample_rate: int

"""Listening and recording, which the ear does, and exports, which have an actor of their own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from backline.actors.runtime.messages import Json, Message

# The store's key for the recordings that run, so that the next daemon can carry them on.
RECORDINGS_KEY = "ear.recordings"
LONGEST_LISTEN_SECONDS = 40

Format = Literal["wav", "stems", "midi", "code"]


@dataclass(frozen=True)
class Heard:
    measures: Json
    png: bytes | None


@dataclass(frozen=True)
class Listen(Message[Heard]):
    source: str
    bars: int | None
    seconds: float | None
    picture: bool


@dataclass(frozen=True)
class StartRecording(Message[Json]):
    source: str
    path: Path
    bars: int | None


@dataclass(frozen=True)
class StopRecording(Message[Json]):
    """Without a source, every recording. If none runs, the answer is about the one that ended last."""

    source: str | None


@dataclass(frozen=True, eq=False)
class Export(Message[Json]):
    """`path` is a folder for stems. Nothing appears there unless the whole export succeeds."""

    format: Format
    code: str
    path: Path
    from_bar: int
    bars: int
    beats_per_bar: float
    tail_seconds: float
    sample_rate: int


@dataclass(frozen=True)
class CancelExport(Message[None]):
    export: Export

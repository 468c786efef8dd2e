"""What others ask of the export actor."""

from dataclasses import dataclass
from typing import Literal

from backline.actors.runtime.claims import Claim
from backline.actors.runtime.messages import Json, Message

Format = Literal["wav", "stems", "midi", "code"]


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

"""What a tool call comes to, before it is put in a client's terms."""

from dataclasses import dataclass

from backline.actors.runtime.messages import Json


@dataclass(frozen=True)
class Outcome:
    data: Json
    text: str | None = None
    png: bytes | None = None
    failed: bool = False

from typing import Literal

from pydantic import Field

from backline.actors.runtime.settings import Section


class MidiSettings(Section):
    api: Literal["auto", "alsa", "jack", "coremidi"] = "auto"
    # What a DIN cable carries. Past it a driver's buffer overflows, and it may be a note-off that is lost.
    bytes_per_second: int = Field(3125, ge=300, le=100_000)

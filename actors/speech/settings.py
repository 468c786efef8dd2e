from typing import Literal

from backline.actors.runtime.settings import Section


class SpeechSettings(Section):
    engine: Literal["auto", "piper", "say", "espeak-ng"] = "auto"
    voice: str | None = None  # for announcements that name none

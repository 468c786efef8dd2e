from typing import Literal

from backline.actors.runtime.settings import Section


class SuperColliderSettings(Section):
    mode: Literal["auto", "managed", "attach"] = "auto"

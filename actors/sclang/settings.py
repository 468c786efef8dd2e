from ipaddress import IPv4Address
from pathlib import Path
from typing import Literal

from pydantic import Field

from backline.actors.runtime.settings import Section


class SuperColliderSettings(Section):
    mode: Literal["auto", "managed", "attach"] = "auto"
    sclang: Path | None = None  # the program, where it is not in a usual place
    # Where `.osc()` sends. Pattern code cannot choose another address.
    superdirt_host: IPv4Address = IPv4Address("127.0.0.1")
    superdirt_port: int = Field(57120, ge=1, le=65535)

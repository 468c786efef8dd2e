from typing import Annotated

from pydantic import Field, HttpUrl, StringConstraints

from backline.actors.runtime.settings import Section

Host = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z0-9]([A-Za-z0-9.-]*)(:\d+)?$")]


class SamplesSettings(Section):
    folders: tuple[str, ...] = ()
    download: bool = True
    hosts: tuple[Host, ...] = ()  # besides the usual ones
    mirror: HttpUrl | None = None  # asked for MIRROR/HOST/PATH in place of each host
    wait_seconds: float = Field(1.2, gt=0, le=20)  # how long a change waits for a host that sends nothing
    file_mb: float = Field(100, gt=0)
    cache_mb: float = Field(4000, gt=0)

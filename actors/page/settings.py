from typing import Literal

from pydantic import Field

from backline.actors.runtime.settings import Section


class PageSettings(Section):
    browser: Literal["auto", "headless", "none"] = "auto"
    browser_path: str | None = None
    port: int = Field(5760, ge=0, le=65535)

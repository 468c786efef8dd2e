"""What the bridge reports of an sclang whenever it changes."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Server:
    condition: Literal["off", "booting", "running", "crashed"] = "off"
    pid: int | None = None
    host: str = "127.0.0.1"
    port: int | None = None  # None if it does not listen on UDP
    group: int = 1

    @property
    def is_reachable(self) -> bool:
        """Whether the daemon can speak to it directly."""
        return self.condition == "running" and self.port is not None


@dataclass(frozen=True)
class State:
    """`playing` and `settings` hold, by a definition's name, the calls that make it so again."""

    server: Server = field(default_factory=Server)
    playing: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    tempo: float = 1.0
    sounded: bool = False  # Backline has made sound here since the last Cmd-Period
    setup: str = ""  # code that gives a new server this one's options, latency and volume

    @classmethod
    def read(cls, fields: list[Any]) -> Self:
        """The bridge sends the fields in order."""
        return cls(Server(*fields[0]), *fields[1:])

"""Everything that wiring and tools can reach."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import trio

from backline.actors.outputs.messages import Output
from backline.actors.outputs.registry import Outputs
from backline.actors.runtime.actor import Factory
from backline.actors.runtime.events import SomeEvent
from backline.actors.runtime.jobs import Outcome
from backline.actors.runtime.messages import Json
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store
from backline.actors.runtime.supervisor import Supervisor

from . import paths
from .limits import Limits
from .mcp.clients import Client
from .safekeeping import Safekeeping
from .settings import Settings
from .settings_file import SettingsFile


class Tools(Protocol):
    """What wiring may use of the dispatcher."""

    async def call(self, client: Client, name: str, arguments: Mapping[str, Any]) -> Outcome: ...

    def has_toolset(self, client: Client, name: str) -> bool: ...


@dataclass
class Rig:
    settings_file: SettingsFile
    store: Store
    supervisor: Supervisor
    nursery: trio.Nursery
    # Holds what wiring sets up for the life of the daemon, such as event listeners.
    cleanup: ExitStack
    tools: Tools = field(init=False)
    safekeeping: Safekeeping = field(init=False)
    outputs: Outputs = field(default_factory=Outputs)
    limits: Limits = field(default_factory=Limits)
    clients: dict[str, Client] = field(default_factory=dict)
    # The sections of the settings that each actor is made from, or single keys such as "page.port".
    sections: dict[str, Collection[str]] = field(default_factory=dict)
    # Asked for more news before every reply to a model, so each must answer at once.
    news_sources: list[Callable[[Client], Awaitable[list[Json]]]] = field(default_factory=list)
    # Whether something may be playing, so that a restart might be heard. A confirmed stop clears it.
    in_use: bool = False
    ending: trio.Event = field(default_factory=trio.Event)
    # The interpreter to start again under, once this daemon has ended.
    successor: str | None = None
    quitting: bool = False

    @property
    def settings(self) -> Settings:
        return self.settings_file.current

    def add_actor(
        self,
        name: str,
        factory: Factory,
        *,
        sections: Collection[str] = (),
        must_wake: Callable[[Store], bool] | None = None,
        output: Output | None = None,
    ) -> Ref:
        """The factory reads `settings` each time, and the actor restarts when one of its `sections` changes.

        `must_wake` says whether the last daemon left the actor something to resume, to clean up or to
        silence. With `output`, a piece can send it events.
        """
        ref = self.supervisor.add(name, factory)
        self.sections[name] = sections
        if output:
            self.outputs.add(output, ref)
        if must_wake and must_wake(self.store):
            ref.wake()
        return ref

    def listen(self, kind: type[SomeEvent], listener: Callable[[SomeEvent], object]) -> None:
        """For the life of the daemon."""
        self.cleanup.enter_context(self.supervisor.events.listening(kind, listener))

    def restart(self, python: str) -> None:
        self.successor = python
        self.ending.set()

    @staticmethod
    def folder(kind: str) -> Path:
        """One of config, data, run, cache, logs and exports."""
        return Path(paths.folder(kind))

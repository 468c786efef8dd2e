"""Everything that wiring and tools can reach."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json
from backline.actors.runtime.store import Store
from backline.actors.runtime.supervisor import Supervisor

from . import paths
from .mcp.clients import Client
from .settings import Settings

if TYPE_CHECKING:
    from .mcp.dispatch import Dispatcher


@dataclass
class Rig:
    settings: Settings
    store: Store
    supervisor: Supervisor
    nursery: trio.Nursery
    # The last daemon was alive within a minute, in this boot, and did not quit: what played may resume.
    resuming: bool
    # Holds what wiring sets up for the life of the daemon, such as event listeners.
    cleanup: ExitStack
    dispatcher: Dispatcher = field(init=False)
    clients: dict[str, Client] = field(default_factory=dict)
    # Asked for more news before every reply to a model, so each must answer at once.
    news_sources: list[Callable[[Client], Awaitable[list[Json]]]] = field(default_factory=list)
    # The client that runs a show, and so reads text from strangers.
    show_client: str | None = None
    # Something was changed, or may have resumed, since the last confirmed stop: a restart might be heard.
    in_use: bool = False
    ending: trio.Event = field(default_factory=trio.Event)
    # The interpreter to start again under, once this daemon has ended.
    successor: str | None = None
    quitting: bool = False

    def restart(self, python: str) -> None:
        self.successor = python
        self.ending.set()

    def may_resume(self, context: Context) -> bool:
        """Whether this run of an actor takes up where the last left off, in this daemon or the one before."""
        return self.resuming or context.ref.status.restarts > 0

    @staticmethod
    def folder(kind: str) -> Path:
        """One of config, data, run, cache, logs and exports."""
        return Path(paths.folder(kind))

"""The two places where code can run, and the choice between them."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.runtime.messages import Result

from ..connection.session import Lost, Session
from ..connection.state import Server
from ..settings import SuperColliderSettings
from . import install, process
from .base import Host
from .ide import ARRIVAL_SECONDS, Ide
from .managed import Managed
from .shared import Shared

# Long enough after the port opens for an editor other than the IDE to have found it.
DISCOVERY_SECONDS = 0.6


class HostSelector:
    def __init__(
        self, shared: Shared, settings: SuperColliderSettings, run_folder: Path, resuming: bool
    ) -> None:
        self._mode = settings.mode
        folder = install.ide_folder(run_folder)
        self.ide = Ide(shared, folder, resuming)
        self.managed = Managed(shared, folder.with_name("managed"), resuming, settings.sclang)
        self.all: list[Host] = [self.ide, self.managed]
        if self._mode != "auto":
            self.all.remove(self.ide if self._mode == "managed" else self.managed)

    @property
    def current(self) -> Host | None:
        """Where code would run now, if that needs nothing started."""
        if self._mode != "managed" and self.ide.is_there:
            return self.ide
        return self.managed if self.managed.is_started else None

    @property
    def session(self) -> Session | None:
        return host.open_session if (host := self.current) else None

    @property
    def audible(self) -> Session | None:
        """Whose server plays the piece and is heard. An IDE does not take that over by attaching."""
        for session in (*(host.ready_session for host in self.all), self.session):
            if session and session.state.server.condition == "running":
                return session
        return None

    @property
    def servers(self) -> list[Server]:
        """The servers that may have notes of ours, also those whose sclang has not attached again."""
        known = [host.open_session.state if host.open_session else host.memory.state for host in self.all]
        return [each.server for each in known if each.server.is_reachable]

    def is_stopping(self, session: Session) -> bool:
        return any(host.session is session and host.silencer.is_stopping for host in self.all)

    @property
    def is_playing(self) -> bool:
        return any(host.open_session and host.open_session.state.playing for host in self.all)

    async def present(self) -> Host | None:
        """Like `current`, but gives an IDE time to find a port that has only just opened."""
        if (
            not self.current
            and self._mode != "managed"
            and (install.is_installed() or self.ide.script.exists())
        ):
            await self.ide.arrival(self.ide.listener.opened + DISCOVERY_SECONDS - time.monotonic())
        return self.current

    async def choose(self) -> Host:
        if host := await self.present():
            return host
        if self._mode == "managed" or (
            self._mode == "auto" and not await trio.to_thread.run_sync(process.ide_is_running)
        ):
            return self.managed
        if await self.ide.arrival(
            ARRIVAL_SECONDS if install.is_installed() or self.ide.script.exists() else 0
        ):
            return self.ide
        if self._mode == "attach":
            raise await self.ide.not_attached('No SuperCollider IDE is attached, and the mode is "attach".')
        raise await self.ide.not_attached(
            "The SuperCollider IDE runs without Backline's bridge, so nothing was started."
        )

    async def use(self, work: Callable[[Host, Session], Awaitable[Result]]) -> Result:
        """If sclang goes away before it has begun the work, the next sclang gets it."""
        tries_left = 3
        while True:
            tries_left -= 1
            try:
                host = await self.choose()
                return await work(host, await host.ready())
            except Lost as lost:
                if lost.may_have_run or not tries_left:
                    raise

    async def catch_up(self, seconds: float = 1.0) -> None:
        """Fetches what sclang has not yet reported, unless it is busy."""
        if session := self.session:
            with trio.move_on_after(seconds), suppress(Lost):
                await session.ping().answer()
                await session.ping().answer()  # the first may have been under way already

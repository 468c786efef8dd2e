"""Making SuperCollider silent, and listening at the server's outputs to be sure of it.

Both a stop and a muted replay end in a *sweep*. The language drops what is scheduled, the daemon frees the
synths that are not effects, and the meter says whether anything still sounds. The output is muted throughout.
"""

import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import trio

from backline.actors.formats.osc import bundle, message
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.signal import Signal

from .. import pids
from ..connection.session import Session
from ..connection.state import Server
from . import scsynth
from .boot import BOOT_SECONDS, until_not_booting
from .capture import Captures

# The runtime replaces an actor that takes 2 s.
CONFIRM_SECONDS = 1.5
# An sclang that takes longer is busy, and the server is emptied without it.
PROMPT_SECONDS = 0.1
SWEEP_SECONDS = 5.0
LONGEST_PAUSE_SECONDS = 1.0
UNCONFIRMED = "scsynth did not confirm that it is silent."


class OthersPlay(Refusal):
    """Muting the output would interrupt the person's own sound."""


@dataclass
class Silencing:
    """The progress of one stop."""

    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    doubt: str | None = None
    is_answered: bool = True
    is_over: bool = True


def has_gone(server: Server) -> bool:
    return server.condition in ("off", "crashed") or bool(server.pid and not pids.is_alive(server.pid))


async def doubt_about(server: Server) -> str | None:
    if not await scsynth.sounds(server):
        return None
    names = sorted({node.synthdef for node in await scsynth.synths(server) if node.synthdef})
    return f"scsynth still sounds{': ' if names else ''}{', '.join(names[:8])}. sc_quit_server ends it."


async def silence_without_sclang(server: Server) -> str | None:
    """For a server whose sclang has gone, or has not attached. Returns what is in doubt."""
    with trio.move_on_after(CONFIRM_SECONDS), suppress(OSError):
        if server.is_reachable and pids.runs_server(server.pid):
            await scsynth.empty(server)
            return await doubt_about(server)
    return UNCONFIRMED if server.is_reachable and pids.runs_server(server.pid) else None


class Silencer:
    def __init__(self, context: Context, captures: Captures) -> None:
        self._context = context
        self._captures = captures
        self._muting = trio.Lock()
        self._changed = Signal()
        self._latest = Silencing()

    @property
    def is_stopping(self) -> bool:
        return not self._latest.is_over

    async def until_stopped(self) -> None:
        await self._changed.until(lambda: not self.is_stopping)

    async def until_idle(self) -> None:
        """A sound that began any sooner would be swept away."""
        while self.is_stopping or self._muting.locked():
            await self._changed.next.wait()

    def begin_stop(self, session: Session, on_language_stopped: Callable[[], None]) -> None:
        """It goes on in the background for as long as sclang is busy or the server boots."""
        self._latest.scope.cancel()
        doubt = UNCONFIRMED if session.state.server.condition == "running" else None
        self._latest = Silencing(doubt=doubt, is_answered=False, is_over=False)
        self._context.spawn(self._see_through, self._latest, session, on_language_stopped)

    async def doubt(self) -> str | None:
        """What the latest stop leaves in doubt, once it has an answer or the time for one is up."""
        with trio.move_on_after(CONFIRM_SECONDS):
            await self._changed.until(lambda: self._latest.is_answered)
        return self._latest.doubt

    async def _see_through(self, stop: Silencing, session: Session, on_stopped: Callable[[], None]) -> None:
        with stop.scope, suppress(Refusal, OSError):  # what was not confirmed by then stays in doubt
            await self._stop(stop, session, on_stopped)
        if stop is self._latest:
            if not session.is_open:
                stop.doubt = await silence_without_sclang(session.state.server)
            self._unmute(session, "stop")
        stop.is_answered = stop.is_over = True
        self._changed.fire()

    async def _stop(self, stop: Silencing, session: Session, on_language_stopped: Callable[[], None]) -> None:
        server = session.state.server
        hushing = session.send("hush", int(server.port is not None))
        if server.is_reachable:
            scsynth.mute(server)
            with trio.move_on_after(PROMPT_SECONDS):
                await hushing.done.wait()
            if not hushing.done.is_set():
                with trio.move_on_after(SWEEP_SECONDS):
                    await self._empty(server)
                    stop.doubt = await doubt_about(server)
        others = (await hushing.answer()).get("others")
        on_language_stopped()
        unheard = f"Backline emptied the server {', '.join(others)}, but cannot hear it." if others else None
        await self._clear_server(stop, session, unheard)
        if session.state.server.condition == "booting":  # a boot may have begun meanwhile
            await self._clear_server(stop, session, unheard)

    async def _clear_server(self, stop: Silencing, session: Session, unheard: str | None) -> None:
        if session.state.server.condition == "booting":  # it comes up muted
            stop.doubt, stop.is_answered = unheard, True
            self._changed.fire()
            with trio.move_on_after(BOOT_SECONDS):
                await until_not_booting(session)
        with trio.move_on_after(SWEEP_SECONDS):
            if session.state.server.is_reachable:
                await self._rebuild(session)
        with trio.move_on_after(SWEEP_SECONDS):
            stop.doubt = await self._sweep(session) or unheard

    async def _empty(self, server: Server) -> None:
        await scsynth.empty(server)
        self._captures.send_pending_starts()

    async def _rebuild(self, session: Session) -> None:
        """Runs ServerTree as Cmd-Period does, because programs such as SuperDirt break without it.

        The default group is paused meanwhile, so that no drone leaves a tail in a reverb.
        """
        server = session.state.server
        await self._empty(server)
        scsynth.send(server, message("/n_run", server.group, 0), end_of_pause(server))
        await session.send("rebuild").answer()

    async def _sweep(
        self, session: Session, spared: Collection[int] | None = None, latency: float | None = None
    ) -> str | None:
        """With a `latency`, others play on: the server's schedule has their note-offs, and is left alone."""
        await session.ask("sweep", int(spared is not None))
        if not (server := session.state.server).is_reachable:
            return None
        if latency is None:
            scsynth.send(server, message("/clearSched"), end_of_pause(server))
            self._captures.send_pending_starts()
        else:
            await trio.sleep(min(latency, 1.0))
        synths = [node for node in await scsynth.synths(server) if node.id not in (spared or ())]
        effects = await effects_among(session, synths)
        scsynth.free(server, [node.id for node in synths if node.id not in effects])
        scsynth.send(server, bundle(None, scsynth.QUIETLY, message("/n_run", server.group, 1)))
        if latency is not None or not await scsynth.sounds(server):
            return None
        scsynth.free(server, [node.id for node in await scsynth.synths(server)])
        return await doubt_about(server)

    @asynccontextmanager
    async def muted(self, session: Session, may_interrupt: bool = True) -> AsyncIterator[None]:
        """Whatever sound the block starts is never heard, and is ended. What played before plays on."""
        try:
            async with self._muting:
                await self.until_stopped()
                before = await self._synths_of(session)
                has_sources = len(await effects_among(session, before)) < len(before)
                if has_sources and not may_interrupt:
                    raise OthersPlay("Synths play.")
                muting = await session.ask("mute", int(not may_interrupt))
                if muting["patterns_play"] and not may_interrupt:
                    raise OthersPlay("Patterns play.")
                others_play = has_sources or muting["patterns_play"]
                try:
                    yield
                finally:
                    with trio.move_on_after(BOOT_SECONDS), suppress(Refusal, OSError):
                        await until_not_booting(session)  # a sweep would end the routines of the boot
                        with trio.move_on_after(SWEEP_SECONDS):
                            latency = muting["latency"] if others_play or await has_notes(session) else None
                            await self._sweep(session, {node.id for node in before}, latency)
        finally:
            if not self._muting.locked():
                self._unmute(session, "replay")
            self._changed.fire()

    @staticmethod
    async def _synths_of(session: Session) -> list[scsynth.Node]:
        with trio.move_on_after(SWEEP_SECONDS), suppress(OSError):
            if session.state.server.is_reachable:
                return await scsynth.synths(session.state.server)
        return []

    @staticmethod
    def _unmute(session: Session, reason: str) -> None:
        session.tell(time.monotonic(), "unmute", reason)
        if not session.is_open and session.state.server.is_reachable:
            scsynth.free(session.state.server, [scsynth.MUTE])


def end_of_pause(server: Server) -> bytes:
    """A pause of the default group ends by itself, even if the daemon dies."""
    at = time.monotonic() + LONGEST_PAUSE_SECONDS
    return bundle(at, scsynth.QUIETLY, message("/n_run", server.group, 1))


async def effects_among(session: Session, synths: Collection[scsynth.Node]) -> set[int]:
    if not synths:
        return set()
    names = (await session.ask("effects", "\n".join({node.synthdef or "" for node in synths})))["effects"]
    return {node.id for node in synths if node.synthdef in names}


async def has_notes(session: Session) -> bool:
    """Whether a piece plays on this server through `.sc()`."""
    server = session.state.server
    return server.is_reachable and any(node.id == scsynth.NOTES for node in await scsynth.nodes(server))

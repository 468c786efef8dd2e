"""True silence: patterns, proxies, routines, bare synths, and what ServerTree would start again."""

import time
from contextlib import suppress

import trio

from backline.actors.formats.osc import bundle, message
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal

from ..connection.session import Session
from . import scsynth
from .capture import Captures

# The runtime replaces an actor that takes 2 s.
CONFIRM_SECONDS = 1.5
SERVER_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 1.0


class Silencing:
    """Goes on in the background for as long as sclang is too busy to do its part."""

    def __init__(self, context: Context, session: Session, captures: Captures) -> None:
        self._session = session
        self._captures = captures
        self._done = session.quiet = trio.Event()
        self.server_is_silent = session.state.server.condition != "running"
        self.language_has_stopped = False
        context.spawn(self._run)

    async def wait(self) -> None:
        with trio.move_on_after(CONFIRM_SECONDS):
            await self._done.wait()

    @property
    def _reaches_server(self) -> bool:
        server = self._session.state.server
        return server.condition == "running" and server.port is not None

    async def _run(self) -> None:
        try:
            with suppress(Refusal, OSError):  # what was not confirmed by then stays so
                is_direct = self._reaches_server
                stopping = self._session.send("hush", int(is_direct))
                if is_direct:
                    await self._empty_server()
                await stopping.answer()
                self.language_has_stopped = True
                if is_direct and self._reaches_server:
                    await self._empty_server()  # of what patterns sent in the meantime
                    with trio.move_on_after(SERVER_SECONDS):
                        await self._rebuild()
                else:
                    self.server_is_silent = True
        finally:
            self._done.set()

    async def _empty_server(self) -> None:
        with trio.move_on_after(SERVER_SECONDS):
            await scsynth.free_all(self._session.state.server, self._captures.nodes)
            self.server_is_silent = True
        self._captures.send_pending_starts()

    async def _rebuild(self) -> None:
        """Cmd-Period would let ServerTree start a drone again, and skipping ServerTree would break such
        as SuperDirt. So it runs with the default group paused, and only its effects are left."""
        server = self._session.state.server
        running = message("/n_run", server.group, 1)
        # The pause ends by itself, whatever becomes of us.
        ending = bundle(time.monotonic() + LONGEST_PAUSE_SECONDS, scsynth.QUIETLY, running)
        scsynth.send(server, message("/n_run", server.group, 0), ending)
        effects = (await self._session.send("rebuild").answer()).get("effects", [])
        scsynth.send(server, message("/clearSched"), ending)
        self._captures.send_pending_starts()
        sources = [
            node.id
            for node in await scsynth.nodes(server)
            if node.synthdef and node.synthdef not in effects and node.id not in self._captures.nodes
        ]
        await scsynth.carry_out(server, message("/n_free", *sources), running)

"""The library as the daemon sees it: a worker process, and what must outlast that process.

Reading 400,000 tracks or searching for a set holds the GIL for long stretches, so all such work is in
the worker. The journal and the pairing token stay here, with the store.
"""

import os
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import trio

from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.children import python_module
from backline.actors.runtime.messages import ClientLeft, Hush, Json, Message, Refusal
from backline.actors.runtime.store import Store

from . import link
from .journal import Journal
from .messages import Ask, AwaitTrackChange, Heard
from .settings import LexiconSettings, LibrarySettings

# Short of the supervisor's patience: being replaced would cut off a write in progress.
PAUSE_SECONDS = 1.5
PING_EVERY_SECONDS = 5.0
FROZEN_AFTER_SECONDS = 30.0
SOUNDING = "library.sounding"


class LibraryActor(Actor):
    def __init__(
        self, context: Context, library: LibrarySettings, lexicon: LexiconSettings, store: Store, base: Path
    ) -> None:
        """A relative `library.source` is taken from `base`."""
        super().__init__(context)
        self._lexicon = lexicon
        self._store = store
        self._source = "lexicon"
        if library.source.lower() != "lexicon":
            self._source = str(base / os.path.expanduser(library.source))
        self._journal = Journal(store, lexicon.base_url if self._source == "lexicon" else self._source)
        self._token_key = f"library.token {lexicon.base_url}"
        self._link: link.Link | None = None
        self._heard: dict[str, int | str] = {}
        self._closing = False
        self._in_flight = 0
        self._asked = trio.Event()
        self._answers: dict[type, Callable[[Any], Awaitable[Any]]] = {
            link.BeginChange: self._journal.begin,
            link.PutStep: self._journal.put,
            link.ReadChange: self._journal.read,
            link.MarkChange: self._journal.mark,
            link.ListChanges: self._journal.recent,
            link.KeepToken: lambda keep: store.remember(self._token_key, keep.token),
            link.Sounding: self._allow_sound,
            link.Presence: self._show_presence,
            link.LogFault: self._log_fault,
        }

    async def start(self) -> None:
        self.context.listen(ClientLeft, lambda left: self._heard.pop(left.client, None))
        await self._journal.open()
        child = await self.context.open_child(
            python_module("backline.actors.library.worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self.context.set_pid(child.pid)
        assert child.process.stdin and child.process.stdout
        worker = link.Link(child.process.stdin, child.process.stdout, self._answer)
        self.context.spawn(self._serve, worker)
        key = self._lexicon.api_key.get_secret_value() if self._lexicon.api_key else None
        await worker.ask(
            link.Open(self._source, self._lexicon.base_url, key, self._store.recall(self._token_key))
        )
        self._link = worker
        self.context.spawn(self._watch, worker)

    async def close(self) -> None:
        self._closing = True

    @handles_aside
    async def ask(self, message: Ask) -> Json:
        assert self._link
        request = message.request
        if isinstance(request, AwaitTrackChange) and request.since is None:
            message = replace(message, request=replace(request, since=self._heard.get(message.client)))
        self._in_flight += 1
        self._asked.set()
        try:
            return await self._link.ask(message)
        finally:
            self._in_flight -= 1

    @handles
    async def heard(self, message: Heard) -> None:
        self._heard[message.client] = message.player_id or ""

    @handles
    async def hush(self, message: Hush) -> str | None:
        """Pauses Lexicon's player only if Backline started it: otherwise it is the DJ's own music."""
        if not self._store.recall(SOUNDING):
            return None
        if not self._link:
            return "Lexicon's player may still be playing, since the library is restarting."
        with trio.move_on_after(PAUSE_SECONDS):
            if not (doubt := await self._link.ask(message)):
                await self._store.remember(SOUNDING, False)
            return doubt
        return "Lexicon did not confirm that its player is paused."

    async def _answer(self, message: Message[Any]) -> Any:
        return await self._answers[type(message)](message)

    async def _allow_sound(self, sounding: link.Sounding) -> None:
        if sounding.epoch < self.context.stops.epoch:
            raise Refusal("stop came first, so nothing was played.")
        await self._store.remember(SOUNDING, True)

    async def _show_presence(self, presence: link.Presence) -> None:
        if presence.absent_because:
            self.context.set_waiting(presence.absent_because)
        else:
            self.context.set_running()

    async def _log_fault(self, fault: link.LogFault) -> None:
        self.log.error("worker fault", trace=fault.trace)

    async def _serve(self, worker: link.Link) -> None:
        await worker.serve()
        if not self._closing:
            raise Refusal("its worker process ended; library_info lists any write that had begun")

    async def _watch(self, worker: link.Link) -> None:
        while True:
            await self._asked.wait()
            await trio.sleep(PING_EVERY_SECONDS)
            if not self._in_flight:
                self._asked = trio.Event()
                continue
            with trio.move_on_after(FROZEN_AFTER_SECONDS) as patience:
                await worker.ask(link.Ping())
            if patience.cancelled_caught:
                raise Refusal("its worker process froze")

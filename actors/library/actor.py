"""The library as the daemon sees it: a worker process, and what must outlast that process.

Reading 400,000 tracks or searching for a set holds the GIL for long stretches, so all such work is in
the worker. The journal, the pairing token and the duty to stop Lexicon's player stay here.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import trio

from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.mailbox import Envelope
from backline.actors.runtime.messages import ClientLeft, Hush, Json, Refusal, StoppedFirst
from backline.actors.runtime.store import Store
from backline.actors.runtime.worker import Patience, Worker

from .journal import Journal
from .memory import SOUNDING, token_slot
from .messages import CallWorker, GetLastTold, MakeChange, PlayerId, SetLastTold
from .settings import LexiconSettings, LibrarySettings

if TYPE_CHECKING:
    from .sources.lexicon_api import LexiconApi

# Less than the runtime waits for a stop, since being replaced would cut off a write in progress.
CONFIRM_PAUSE_SECONDS = 1.5
# How long a stop waits for a sign of life from the worker before it goes around it.
WORKER_ANSWER_SECONDS = 0.5
# The worker does its long jobs in threads, so even a busy one has no reason to stay silent.
PATIENCE = Patience(busy=60)
CHECK_WRITES = "library_info lists any write that had begun."


class LibraryActor(Actor):
    def __init__(
        self, context: Context, library: LibrarySettings, lexicon: LexiconSettings, store: Store, base: Path
    ) -> None:
        """A relative `library.source` is taken from `base`."""
        super().__init__(context)
        self._store = store
        self._base_url = lexicon.base_url
        self._api_key = lexicon.api_key.get_secret_value() if lexicon.api_key else None
        self._token = token_slot(lexicon.base_url)
        self._file = (
            None if library.source.lower() == "lexicon" else base / os.path.expanduser(library.source)
        )
        self._journal = Journal(store, str(self._file or lexicon.base_url))
        self._worker: Worker | None = None
        self._last_told: dict[str, PlayerId] = {}
        self._is_starting_player = False
        self._pausing = trio.Lock()

    async def start(self) -> None:
        self.context.listen(ClientLeft, lambda left: self._last_told.pop(left.client, None))
        await self._journal.open()
        worker = await Worker.open(
            self.context,
            "backline.actors.library.worker",
            subject="the library",
            on_notice=self._hear,
            handlers={"journal": self._use_journal, "allow_sound": self._allow_sound},
            patience=PATIENCE,
        )
        self.context.set_pid(worker.pid)
        self.context.spawn(self._watch, worker)
        # Sent this way, and not as arguments, so that no process list shows the token.
        token = self._store.get(self._token)
        await worker.ask("open", file=self._file, base_url=self._base_url, api_key=self._api_key, token=token)
        self._worker = worker

    async def close(self) -> None:
        if self._worker:
            await self._worker.end(grace=0)

    @handles_aside
    async def call_worker(self, message: CallWorker) -> Json:
        return await self._ask_worker("call", **vars(message))

    @handles_aside
    async def make_change(self, message: MakeChange) -> Json:
        assert self._worker
        change_id = await self._journal.begin(message.client, message.function)
        try:
            return await self._ask_worker("change", change_id=change_id, **vars(message))
        except Refusal as refusal:
            if refusal is self._worker.failure:
                raise Refusal(f"{refusal} {CHECK_WRITES}") from None
            raise
        finally:
            if not self._worker.failure:
                with suppress(Refusal):  # a full disk must not hide the reply of a write that was made
                    await self._journal.finish(change_id)

    @handles
    async def set_last_told(self, message: SetLastTold) -> None:
        self._last_told[message.client] = message.player_id

    @handles
    async def get_last_told(self, message: GetLastTold) -> PlayerId | None:
        return self._last_told.get(message.client)

    @handles
    async def hush(self, message: Hush) -> str | None:
        """Pauses Lexicon's player only if Backline started it: otherwise it is the DJ's own music."""
        if not self._store.get(SOUNDING):
            return None
        pause = Envelope(message)
        self.context.spawn(self._pause, pause)  # which goes on after the stop has been answered
        with trio.move_on_after(CONFIRM_PAUSE_SECONDS):
            return await pause.outcome()
        return "Lexicon did not confirm that its player is paused."

    async def _pause(self, pause: Envelope[str | None]) -> None:
        async with self._pausing:
            doubt = await self._pause_player() if self._store.get(SOUNDING) else None
            if not doubt:
                self._store.set_soon(SOUNDING, False)
            pause.answer(doubt)

    async def _pause_player(self) -> str | None:
        """The worker is the first choice, since an old Lexicon refuses a request that overlaps another."""
        if self._worker and not self._file:
            has_cancelled = False
            with trio.move_on_after(WORKER_ANSWER_SECONDS) as waiting, suppress(Refusal):
                await self._worker.ask("cancel_player_starts")
                has_cancelled, waiting.relative_deadline = True, CONFIRM_PAUSE_SECONDS
                doubt: str | None = await self._worker.ask("pause")
                return doubt
            if self._is_starting_player and not has_cancelled:
                # It could still press play after our pause. The stop stays owed, so the next run pauses.
                raise Refusal(f"Its worker did not answer a stop, and was replaced. {CHECK_WRITES}")
        return await self._pause_directly()

    async def _pause_directly(self) -> str | None:
        def connect() -> "LexiconApi":
            from .sources.lexicon_api import LexiconApi

            return LexiconApi(self._base_url, self._api_key, token, nursery, lambda _: None, lambda _: None)

        token = self._store.get(self._token)
        async with trio.open_nursery() as nursery:
            # In a thread, because importing and setting up the HTTP client would stall the loop.
            async with await trio.to_thread.run_sync(connect) as api:
                doubt = await api.pause()
            nursery.cancel_scope.cancel()
        return doubt

    async def _allow_sound(self, epoch: int) -> None:
        """The worker asks before it starts the player, so that a stop knows to pause it."""
        async with self._pausing:  # or an earlier stop would pause what starts now
            if self.stops.rig_stopped_since(epoch):
                raise StoppedFirst
            self._store.set_soon(SOUNDING, True)
        await self._store.save()

    async def _ask_worker(self, name: str, **fields: Any) -> Json:
        assert self._worker
        reply: Json = await self._worker.ask(name, **fields)
        return reply

    async def _use_journal(self, method: str, arguments: Sequence[Any]) -> Any:
        return await getattr(self._journal, method)(*arguments)

    def _hear(self, notice: Json) -> None:
        match notice:
            case {"token": token}:
                self._store.set_soon(self._token, token)
            case {"is_starting_player": is_starting}:
                self._is_starting_player = is_starting
            case {"absent_because": None}:
                self.context.set_running()
            case {"absent_because": reason}:
                self.context.set_waiting(reason)

    async def _watch(self, worker: Worker) -> None:
        try:
            await worker.watch()
        except Refusal as ended:
            raise Refusal(f"{ended} {CHECK_WRITES}") from None

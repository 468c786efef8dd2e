"""The piece actor. It puts every change in order, whoever makes it: check, store, play, reply."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import trio
from pydantic import BaseModel

from backline.actors.outputs.registry import Outputs
from backline.actors.page.messages import AskPage, PageJoined, Playback, Reintroduce
from backline.actors.runtime.actor import Actor, Context, handles_aside
from backline.actors.runtime.messages import Display, Hush, Json, News, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store
from backline.actors.transport.messages import GetClock

from .check import Checker
from .edits import apply_edits, cleaned
from .history import History
from .keeper import Keeper
from .messages import (
    Accepted,
    Change,
    Changed,
    CheckCode,
    Checked,
    Edits,
    Favorite,
    GetState,
    GetVersion,
    ListHistory,
    NewCode,
    NewTempo,
    PieceState,
    Restore,
    Timing,
    Version,
)
from .standing import Standing
from .tempo_text import beats_per_bar, with_tempo

COUNT_PLAYED_SECONDS = 30


class Taken(BaseModel):
    bar: float
    seconds: float
    playback: Playback


class Piece(Actor):
    """Every handler stands aside, so that a slow check delays no question; `_in_order` queues the changes."""

    def __init__(
        self,
        context: Context,
        store: Store,
        page: Ref,
        transport: Ref,
        outputs: Outputs,
        wanted_file: Path,
    ) -> None:
        super().__init__(context)
        self._store = store
        self._page = page
        self._transport = transport
        self._history = History(store)
        self._checker = Checker(page, outputs)
        self._standing = Standing(context, self._history, store.recall("piece.head"))
        self._keeper = Keeper(context, self._standing, page, transport, wanted_file, self.resuming)
        self._arrival: PageJoined | None = None
        self._one_change = trio.Lock()
        self._changing = trio.CancelScope()

    async def start(self) -> None:
        self.context.listen(Playback, lambda _: self.context.spawn(self._save))
        self.context.listen(PageJoined, self._page_joined)
        await self._history.open()
        await self._save()
        self._page.tell(Reintroduce())
        self.context.spawn(self._keeper.revive)
        self.context.spawn(self._count_played)

    async def close(self) -> None:
        await self._standing.count_played()

    @handles_aside
    async def change(self, message: Change) -> Changed:
        try:
            async with self._in_order(message.epoch):
                changed = await self._change(message)
        except Refusal as refusal:
            state = self._standing.state()
            raise Refusal(
                str(refusal), **refusal.details, still_playing=state.version if state.playing else None
            ) from None
        self.context.publish(Accepted(message, changed))
        kind, who = ("hand_edit", "The person") if message.origin == "hand" else ("change", "Another client")
        if message.origin != "show":
            text = f"{who} made version {changed.version}. get_code has it."
            self.context.publish(News(kind, text, {"version": changed.version}, skip=message.client))
        return changed

    @handles_aside
    async def check_code(self, message: CheckCode) -> Checked:
        return await self._checker.check(cleaned(message.code), stage=False, grid_bars=message.grid_bars)

    @handles_aside
    async def hush(self, message: Hush) -> None:
        self._changing.cancel()
        self._keeper.stopped(message.by_person)

    @handles_aside
    async def get_state(self, message: GetState) -> PieceState:
        return self._standing.state()

    @handles_aside
    async def get_version(self, message: GetVersion) -> Version | None:
        wanted = self._standing.version if message.id is None else message.id
        return None if wanted is None else await self._history.get(wanted)

    @handles_aside
    async def list_history(self, message: ListHistory) -> Json:
        await self._standing.count_played()
        return await self._history.search(message)

    @handles_aside
    async def favorite(self, message: Favorite) -> None:
        await self._history.set_favorite(message.id, message.name.strip())

    @asynccontextmanager
    async def _in_order(self, epoch: int) -> AsyncIterator[None]:
        async with self._one_change:
            with trio.CancelScope() as self._changing:
                if epoch >= self.context.stops.epoch:
                    yield
                    return
        raise Refusal("A stop came first, so the change was dropped.")

    async def _change(self, change: Change) -> Changed:
        await self._take_in_page()
        head = await self._head()
        if change.base is not None and change.base != (head and head.id):
            raise Refusal(
                f"Version {change.base} is no longer the current one, so nothing was changed. "
                "Read the current one with get_code, and edit that.",
                version=head and head.id,
            )
        code, parent = await self._code_after(change, head)
        if isinstance(change.what, NewTempo) and not self._keeper.wanted:
            return await self._store_unplayed(change, code, parent)
        checked = await self._checker.check(code, stage=True)
        await self._take_in_page()  # the check may have opened it
        if head and change.origin == "hand" and isinstance(change.what, NewCode) and code == head.code:
            version = head  # Play, with nothing typed
        else:
            label = change.label or (
                parent.label if parent and not isinstance(change.what, NewCode) else None
            )
            version = await self._history.add(code, parent.id if parent else None, change.origin, label)
        taken = await self._play(version, change.timing, change.epoch)
        self._standing.error = None
        return self._verdict(version, checked, taken)

    async def _code_after(self, change: Change, head: Version | None) -> tuple[str, Version | None]:
        """The new code, and the version that it comes from."""
        match change.what:
            case NewCode(code):
                return cleaned(code), head
            case Restore(wanted):
                restored = await self._history.get(wanted)
                return restored.code, restored
            case _ if not head:
                raise Refusal(
                    "There is no piece yet. Give one with set_code; setcpm(130/4) in it is 130 BPM."
                )
            case Edits(edits):
                return cleaned(apply_edits(head.code, edits)), head
            case NewTempo(bpm, cps, beats):
                if bpm is None and cps is None:
                    bpm = (await self._checker.check(head.code, stage=False)).bpm
                return cleaned(with_tempo(head.code, bpm, cps, beats or beats_per_bar(head.code))), head

    async def _store_unplayed(self, change: Change, code: str, parent: Version | None) -> Changed:
        """A new tempo is no reason to start the music."""
        checked = await self._checker.check(code, stage=False)
        version = await self._history.add(
            code, parent.id if parent else None, change.origin, parent.label if parent else None
        )
        self._standing.version = version.id
        await self._save()
        return Changed("stopped", version.id, checked.bpm, checked.cps, checked.problems)

    async def _play(self, version: Version, timing: Timing, epoch: int) -> Taken:
        """Lets the staged code take over. A page with no music joins the beat that the transport has kept."""
        order = {
            "version": version.id,
            "epoch": epoch,
            "beats_per_bar": beats_per_bar(version.code),
            **asdict(timing),
        }
        if not self._standing.has_music and (clock := await self._transport.ask(GetClock())).tempo:
            order["join"] = {"segments": clock.tempo.segments, "take": clock.generation}
        taken = Taken.model_validate(await self._page.ask(AskPage("take", order)))
        self._keeper.want(self._standing.has_music)
        await self._save()
        return taken

    @staticmethod
    def _verdict(version: Version, checked: Checked, taken: Taken) -> Changed:
        facts = (version.id, checked.bpm, checked.cps, checked.problems)
        if taken.playback.audio == "locked":
            note = "The browser holds sound back. It plays once the person clicks in the page."
            return Changed("needs_click", *facts, stand_ins=checked.stand_ins, note=note)
        when = (round(taken.bar, 3), round(taken.seconds, 3), checked.stand_ins)
        if taken.playback.waiting:
            return Changed("scheduled", *facts, *when)
        if taken.playback.version != version.id:
            raise Refusal(
                f"Version {version.id} passed its check, but failed as it began to play. See the news."
            )
        return Changed("playing_with_problems" if checked.problems else "playing", *facts, *when)

    async def _head(self) -> Version | None:
        return await self._history.get(self._standing.head) if self._standing.head else None

    async def _save(self) -> None:
        """Shows the head version in the page, and notes for the next daemon where things stand."""
        head = await self._head()
        if (head and head.id) != self._standing.head:
            return await self._save()  # it moved on meanwhile
        if head:
            shown = {"version": head.id, "code": head.code, "label": head.label, "origin": head.origin}
            display = Display("piece", shown | {"beats_per_bar": beats_per_bar(head.code)})
            if display != self.context.supervisor.events.displayed.get("piece"):
                self.context.publish(display)
        with suppress(Refusal):  # with a full disk the music matters more than its resuming
            await self._store.remember("piece.head", self._standing.head)
        return None

    def _page_joined(self, joined: PageJoined) -> None:
        self._arrival = joined
        self.context.spawn(self._resume, self.context.stops.epoch)

    async def _take_in_page(self) -> None:
        """Stores what the person played while the daemon was away."""
        arrival, self._arrival = self._arrival, None
        if arrival and (arrival.edits or arrival.stopped):
            with trio.CancelScope(shield=True):
                for code in arrival.edits:
                    self._standing.version = (
                        await self._history.add(code, self._standing.head, "hand", None)
                    ).id
                    text = f"The person made version {self._standing.version} while the daemon was away."
                    self.context.publish(News("hand_edit", text, {"version": self._standing.version}))
                stored = {
                    "edits": len(arrival.edits),
                    "version": (arrival.edits and self._standing.version) or None,
                }
                await self._page.ask(AskPage("stored", stored))
        if arrival:
            await self._save()

    async def _resume(self, epoch: int) -> None:
        try:
            async with self._one_change:
                await self._take_in_page()
            async with self._in_order(epoch):
                if self._keeper.page_should_resume:
                    head = await self._head()
                    assert head
                    await self._checker.check(head.code, stage=True)
                    await self._play(head, Timing(), epoch)
                    self.context.publish(News("resumed", f"Version {head.id} is back, in a new page."))
        except Refusal as refusal:
            if self._keeper.page_should_resume:
                self._keeper.lose_music(f"The music could not resume: {refusal}")

    async def _count_played(self) -> None:
        while True:
            await trio.sleep(COUNT_PLAYED_SECONDS)
            await self._standing.count_played()

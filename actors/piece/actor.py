"""The piece actor. It puts every change in order, whoever makes it: check, store, play, reply."""

from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import trio

from backline.actors.outputs.registry import Outputs
from backline.actors.page.messages import AwaitReturn, CallPage, Reintroduce
from backline.actors.page.protocol import (
    FAVORITES,
    HEAD,
    Activate,
    Activated,
    Beat,
    Head,
    HeardVersion,
    Problem,
)
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import Hush, Json, News, Refusal, StoppedFirst
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store
from backline.actors.transport.messages import GetClock, Leader

from . import memory
from .check import Checker
from .edits import apply_edits, cleaned
from .history import History
from .labels import label_of
from .messages import (
    Accepted,
    Amended,
    Change,
    Changed,
    CheckCode,
    Checked,
    Edits,
    Favorite,
    Gesture,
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
from .playback import PlaybackState
from .recovery import Recovery
from .replies import verdict, with_note, with_true_tempo
from .tempo_text import beats_per_bar, tempo_as_written, with_tempo
from .tracker import PlaybackTracker
from .unsent_edits import OfferedEdits

# The longest that a question waits for a page that plays on without its link.
RETURN_SECONDS = 5.0
# The longest that changes are held up while music that is back waits for its first bar.
LONGEST_JOIN_SECONDS = 10.0


class Piece(Actor):
    """A change stands aside, so that a slow check delays no question. A lock keeps changes in order."""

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
        self._state = PlaybackState(
            store.get(memory.HEAD), self.resuming and wanted_file.exists(), self.stops.came_since
        )
        self._tracker = PlaybackTracker(context, self._state, self._history, transport, wanted_file)
        self._offered = OfferedEdits(context, self._state, self._history, page, self._tracker.changed.fire)
        self._one_change = trio.Lock()
        self._waiting_timing = Timing()  # for its fade and glide, should it be given to another page

    async def start(self) -> None:
        await self._history.open()
        await self._show_head()
        self._page.tell(Reintroduce())
        self.context.spawn(Recovery(self._tracker, self._page, self._resume).run)
        self.context.spawn(self._tracker.keep_counting)
        self.context.spawn(self._keep_up_with_page)

    async def close(self) -> None:
        await self._tracker.count_played()

    @handles_aside
    async def change(self, message: Change) -> Changed:
        try:
            with self.stops.unless_stopped(message.epoch):
                async with self._one_change:
                    changed, is_amendment = await self._change(message)
        except Refusal as refusal:
            if self.stops.came_since(message.epoch):
                raise StoppedFirst from None
            raise Refusal(str(refusal), **refusal.details, still_playing=self._state.heard) from None
        changed = with_true_tempo(changed, self.context.supervisor.events.latest(Leader))
        if not is_amendment:
            self.context.publish(Accepted(message, changed))
        kind, who = ("hand_edit", "The person") if message.origin == "hand" else ("change", "Another client")
        if message.origin != "show":
            text = f"{who} made version {changed.version}. get_code has it."
            self.context.publish(News(kind, text, {"version": changed.version}, skip=message.client))
        return changed

    @handles_aside
    async def check_code(self, message: CheckCode) -> Checked:
        return await self._checker.check(cleaned(message.code), stage=False, grid_bars=message.grid_bars)

    @handles
    async def hush(self, message: Hush) -> None:
        """The tracker has acted on `Stopped` already, and a run that missed that does not resume."""

    @handles_aside
    async def get_state(self, message: GetState) -> PieceState:
        await self._await_page()
        return self._tracker.summary()

    @handles_aside
    async def get_version(self, message: GetVersion) -> Version | None:
        if message.id is not None:
            return await self._history.get(message.id)
        await self._await_page()
        return await self._head()

    @handles
    async def list_history(self, message: ListHistory) -> Json:
        await self._tracker.count_played()
        return await self._history.search(message)

    @handles
    async def favorite(self, message: Favorite) -> None:
        await self._history.set_favorite(message.id, message.name.strip())
        self.context.publish(FAVORITES.show((FAVORITES.latest(self.context.supervisor.events) or 0) + 1))

    async def _await_page(self) -> None:
        """A page plays on while the daemon restarts, so it may be too soon to say what plays."""
        if not self._state.has_page and (self._page.status.state != "idle" or self._page.wanted.is_set()):
            with suppress(Refusal):
                await self._page.ask(AwaitReturn(), RETURN_SECONDS)

    async def _change(self, change: Change) -> tuple[Changed, bool]:
        """Also says whether it only amended versions that were there."""
        await self._await_page()
        await self._offered.store(self._show_head)
        if self._state.put_off:
            await self._bring_back(change.epoch)
        head = await self._head()
        if change.base is not None and change.base != (head and head.id):
            await self._show_head()
            raise Refusal(
                f"Version {change.base} is no longer the current one, so nothing was changed. "
                "Read the current one with get_code, and edit that.",
                version=head and head.id,
            )
        code, parent = await self._code_after(change, head)
        if isinstance(change.what, Gesture | NewTempo):
            if self._state.phase == "stopped":
                return await self._store_unplayed(change, code, parent), False
            if head and self._state.waiting:
                return await self._amend_both(change, code, head, self._state.waiting.bar), True
        checked = await self._checker.check(code, stage=True)
        await self._offered.store(self._show_head)  # the check may have opened a page that has some
        if head and change.origin == "hand" and isinstance(change.what, NewCode) and code == head.code:
            version = head  # Play, with nothing typed
        else:
            version = await self._add(change, code, parent)
        waiting = self._state.waiting
        activated = await self._play(version, checked, change.timing, change.epoch)
        self._state.error, self._state.put_off, self._waiting_timing = None, None, change.timing
        await self._show_head()
        changed = verdict(version, checked, activated)
        if waiting and waiting.version == version.parent and activated.bar < waiting.bar:
            fate = "comes in with this change" if isinstance(change.what, Edits) else "is replaced"
            changed = with_note(
                changed, f"Version {waiting.version}, which waited for bar {waiting.bar:g}, {fate}."
            )
        return changed, False

    async def _add(self, change: Change, code: str, parent: Version | None) -> Version:
        label = label_of(change, parent)
        return await self._history.add(code, parent.id if parent else None, change.origin, label)

    async def _amend_both(self, change: Change, code: str, waiting: Version, bar: float) -> Changed:
        """A gesture or a tempo is heard now, and the change that waits gets it too and keeps its bar."""
        what, now = change.what, None
        playing = await self._history.get(self._state.heard) if self._state.heard else None
        playing_code, is_for_both = None, code != waiting.code
        if playing and isinstance(what, Gesture) and what.playing_code:
            playing_code = cleaned(what.playing_code)
        elif playing and isinstance(what, NewTempo) and not change.timing.every_bars:
            playing_code, _ = await self._code_after(change, playing)
            is_for_both = tempo_as_written(playing.code) == tempo_as_written(waiting.code)
        if playing and playing_code:
            try:
                now = await self._amend(change, playing_code, playing)
            except Refusal:
                if self._state.heard != waiting.id or not is_for_both:  # unless that has just taken over
                    raise
        if now and not is_for_both:
            return with_note(
                now, f"Version {waiting.id} still waits for bar {bar:g}, with a value of its own."
            )
        later = await self._amend(change, code, waiting)
        if later.status != "scheduled":
            return later
        return with_note(
            now or later, f"The change that waits for bar {bar:g} has it, as version {later.version}."
        )

    async def _amend(self, change: Change, code: str, before: Version) -> Changed:
        checked = await self._checker.check(code, stage=True)
        version = await self._add(change, code, before)
        self.context.publish(Amended(before.id, version.id))
        timing = Timing(glide_bars=change.timing.glide_bars)
        return verdict(version, checked, await self._play(version, checked, timing, change.epoch, before.id))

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
        """A gesture or a new tempo is no reason to start the music."""
        checked = await self._checker.check(code, stage=False)
        version = await self._add(change, code, parent)
        self._state.version = version.id
        await self._show_head()
        return Changed("stopped", version.id, checked.bpm, checked.cps, checked.problems)

    async def _play(
        self, version: Version, checked: Checked, timing: Timing, epoch: int, amends: int | None = None
    ) -> Activated:
        """Lets the staged code take over. A page with no music joins the beat that the transport has kept."""
        beat = None
        if self._state.phase != "playing" and (clock := await self._transport.ask(GetClock())).tempo:
            beat = Beat(clock.tempo.segments, clock.generation)
        order = Activate(
            version.id,
            **asdict(timing),
            beats_per_bar=beats_per_bar(version.code),
            join=beat,
            amends=amends,
            problems=tuple(Problem(**each) for each in checked.problems),
        )
        activated = await self._page.ask(CallPage(order, epoch=epoch))
        self.stops.check(epoch)
        await self._show_head()
        await self._store.settled()
        return activated

    async def _resume(self) -> None:
        epoch = self.stops.epoch
        with self.stops.unless_stopped(epoch):
            async with self._one_change:
                await self._offered.store(self._show_head)
                await self._bring_back(epoch)

    async def _bring_back(self, epoch: int) -> None:
        """Gives a new page what played, and then the change that waited, for the same bar."""
        state = self._state
        if state.phase != "needs_music":
            return
        if not state.version:
            raise Refusal("There is no version to play.")
        version = await self._history.get(state.version)
        joined = await self._play(
            version, await self._checker.check(version.code, stage=True), Timing(), epoch
        )
        text = f"Version {version.id} is back, in a new page."
        if joined.playback.audio == "locked":
            text = f"Version {version.id} is in a new page, and plays once the person clicks there."
        self.context.publish(News("resumed", text))
        if not state.put_off:
            return
        # Only one version can wait in a page. One that needs a click starts with the later of the two.
        with trio.move_on_after(min(joined.seconds + 1, LONGEST_JOIN_SECONDS)):
            await self._tracker.changed.until(lambda: state.heard or not state.report)
        if (waiting := state.put_off) and state.report:
            version = await self._history.get(waiting.version)
            timing = replace(self._waiting_timing, every_bars=0, from_bar=waiting.bar)
            try:
                await self._play(version, await self._checker.check(version.code, stage=True), timing, epoch)
            finally:
                if state.report:
                    state.put_off = None

    async def _head(self) -> Version | None:
        return await self._history.get(self._state.head) if self._state.head else None

    async def _show_head(self) -> None:
        """Shows the head version in the page, and notes it for the next daemon."""
        events, state = self.context.supervisor.events, self._state

        def is_shown(shown: Head | None) -> bool:
            playing = shown and shown["playing"]
            numbers = shown and (shown["version"], playing["version"] if playing else None)
            return numbers == (state.head, state.heard if state.waiting else None)

        while not is_shown(HEAD.latest(events)):
            self._store.set_soon(memory.HEAD, state.head)
            if not (head := await self._head()):
                return
            heard = await self._history.get(state.heard) if state.waiting and state.heard else None
            shown = Head(
                version=head.id,
                code=head.code,
                label=head.label,
                origin=head.origin,
                beats_per_bar=beats_per_bar(head.code),
                playing=HeardVersion(version=heard.id, code=heard.code) if heard else None,
            )
            if is_shown(shown):  # or it has moved on meanwhile
                events.publish(HEAD.show(shown))

    async def _keep_up_with_page(self) -> None:
        while True:
            change = self._tracker.changed.next
            with suppress(Refusal):  # with a full disk the page keeps its edits, and offers them again
                if self._offered.waiting:
                    async with self._one_change:
                        await self._offered.store(self._show_head)
                await self._show_head()
            await change.wait()

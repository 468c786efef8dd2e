"""An sclang process over time: each new session in it is restored before anyone gets to use it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import trio

from backline.actors.runtime.messages import Json, News, Refusal

from .. import pids
from ..connection.listener import BridgeListener
from ..connection.session import Lost, Session
from ..connection.state import State
from ..memory import HOSTS
from ..restore.replay import Replay
from ..server.boot import BOOT_ROUTINE_SECONDS, boot_server, quit_server
from ..server.silence import UNCONFIRMED, Silencer, has_gone, silence_without_sclang
from .shared import Shared

PING_SECONDS = 0.5
BUSY_SECONDS = 20.0
BUSY = f"sclang has been busy with other code for {BUSY_SECONDS:g} s."
LOST = "Variables, buffers, buses and unnamed synths and patterns are gone, unless a keep block makes them."


@dataclass
class Attempt:
    """One try at getting a restored session, shared by all who wait for it."""

    done: trio.Event = field(default_factory=trio.Event)
    outcome: Json | Refusal = field(default_factory=dict)


class Host(ABC):
    kind: ClassVar[str]
    is_ours: ClassVar[bool]

    def __init__(self, shared: Shared, folder: Path, resuming: bool) -> None:
        self.context, self.tracker, self.post = shared.context, shared.tracker, shared.post
        self.changed = shared.changed
        self.folder = folder
        self.listener = BridgeListener(folder / "address", self._attach)
        self.silencer = Silencer(shared.context, shared.captures)
        self.session: Session | None = None
        self.on_arrival: Callable[[Session], None] = lambda session: None
        self.closing = False
        self.cause: str | None = None  # why the last session ended, if nobody asked for that
        self.resume_asked: bool | None = None  # None unless a recompile that we began is under way
        self.server_is_due = False  # it went away unasked, and is to be booted again
        self._store = shared.store
        self._restored: Session | None = None
        self._attempt: Attempt | None = None
        self._restored_server: tuple[Session, int | None] | None = None
        self._restoring_server = trio.Lock()
        self._booting = trio.Lock()
        self.memory = shared.store.get(HOSTS[self.kind])
        if not resuming:
            # Our sound may play on in an IDE, and the next stop has to reach it.
            may_sound = self.memory.state.sounded and pids.runs_one_of(self.memory.pid, "sclang")
            self.memory = self.memory.afresh(keep_process=may_sound and not self.is_ours)
            self.save_soon()

    @property
    @abstractmethod
    def is_there(self) -> bool:
        """Whether its process runs, attached or not."""

    @abstractmethod
    async def connect(self) -> Session:
        """Does what it takes to have an open session, or refuses."""

    @abstractmethod
    async def restore(self, replay: Replay) -> None: ...

    @abstractmethod
    async def begin_recompile(self, session: Session) -> None: ...

    @abstractmethod
    async def compiler_output(self, session: Session, code: str, posted: str) -> str:
        """What sclang said of code that did not compile."""

    @abstractmethod
    async def check(self, session: Session) -> None:
        """Called between pings."""

    def arrived(self, session: Session) -> None:  # noqa: B027
        """Called for each new session, before it is restored."""

    async def hush(self) -> str | None:
        """For a stop of the whole rig."""
        return await self.silence()

    @abstractmethod
    def departed(self, session: Session) -> None: ...

    @property
    def open_session(self) -> Session | None:
        return self.session if self.session and self.session.is_open else None

    @property
    def ready_session(self) -> Session | None:
        return self.open_session if self.session is self._restored else None

    async def ready(self) -> Session:
        if not self.ready_session:
            await self._outcome(self.bring_up())
        if not (session := self.ready_session):
            raise Lost("sclang went away again as soon as it was back.", may_have_run=False)
        return session

    def bring_up(self) -> Attempt:
        if self._attempt is None:
            self._attempt = Attempt()
            self.context.spawn(self._bring_up, self._attempt)
        return self._attempt

    @staticmethod
    async def _outcome(attempt: Attempt) -> Json:
        await attempt.done.wait()
        if isinstance(attempt.outcome, Refusal):
            raise attempt.outcome
        return attempt.outcome

    async def _bring_up(self, attempt: Attempt) -> None:
        try:
            attempt.outcome = await self._restore_session()
        except Refusal as refusal:
            attempt.outcome = refusal
            if self.cause:
                self.show_failure(f"{self.cause} {refusal}")
            if self.cause and not attempt.done.statistics().tasks_waiting:
                self.announce("sc_down", f"{self.cause} {refusal}", refusal.details)
        self._attempt = self.resume_asked = None
        attempt.done.set()

    async def _restore_session(self) -> Json:
        culprits: list[str] = []
        while True:
            session = await self.connect()
            if session is self._restored:
                return {"restored": []}
            replay = self.replay(session)
            try:
                await self.tracker.write()
                await self.restore(replay)
                await session.ask("restored")
                break
            except Lost as lost:
                if len(culprits) >= 3:
                    raise
                culprits.append(lost.culprit or "")
                # One crash may be chance. A definition that crashes sclang twice would do so every time.
                if lost.culprit and culprits.count(lost.culprit) == 2:
                    await self.tracker.saved.update({lost.culprit: None})
                    self.announce("sc_forgot", f"{lost.culprit} ends sclang when it runs, and is forgotten.")
        self.adopt(session)
        await self.settle()
        report = replay.report()
        if self.resume_asked is None and (self.cause or any(report.values())):
            text = f"{self.cause} {LOST}" if self.cause else "sclang has the definitions sent to it earlier."
            self.announce("sc_restarted" if self.cause else "sc_restored", text, report)
        self.cause = None
        return report

    def adopt(self, session: Session) -> None:
        self._restored, self.memory.pid = session, session.pid
        self.remember(session.state)
        if session.state.server.condition == "running":
            self._restored_server = session, session.state.server.pid

    def show_failure(self, reason: str) -> None:  # noqa: B027
        """Called when sclang went away and could not be brought back."""

    def announce(self, kind: str, text: str, details: Json | None = None) -> None:
        kept = {key: value for key, value in (details or {}).items() if key != "text"}
        self.context.publish(News(kind, text, kept))

    async def recompile(self, resume: bool) -> Json:
        if self._attempt:
            await self._attempt.done.wait()
        if session := self.open_session:
            with trio.move_on_after(BUSY_SECONDS) as waiting:
                await session.ping().done.wait()
            if waiting.cancelled_caught:
                raise Refusal(f"{BUSY} It was not recompiled.")
        self.resume_asked = resume
        try:
            if session and session.is_open:
                await self.begin_recompile(session)
                await session.ended.wait()
            return await self._outcome(self.bring_up())
        finally:
            self.resume_asked = None

    def replay(self, session: Session) -> Replay:
        return Replay(session, self.tracker, self.memory, self.silencer, may_interrupt=self.is_ours)

    async def start_server(self, session: Session, only_if_due: bool = False) -> Json:
        """After a stop it boots muted, and what ServerTree starts is ended before it is heard."""
        async with self._booting:
            if only_if_due and not self.server_is_due:
                return {}
            if not self.memory.tree_is_stopped or session.state.server.condition == "running":
                return await self.boot_server(session)
            async with self.silencer.muted(session):
                status = await self.boot_server(session)
                await trio.sleep(BOOT_ROUTINE_SECONDS)
                return status

    async def boot_server(self, session: Session) -> Json:
        return await boot_server(session, self.post)

    async def boot(self, session: Session) -> Json:
        status = await self.start_server(session)
        replay = await self.restore_after_boot(session)
        await self.settle()
        return status | (replay.report() if replay.restored or replay.not_restored else {})

    async def quit_server(self, session: Session) -> Json:
        status = await quit_server(session)
        await self.settle()
        return status

    async def restore_after_boot(self, session: Session) -> Replay:
        """Runs the `keep` blocks that need the server, and the definitions made after them."""
        replay, now = self.replay(session), (session, session.state.server.pid)
        async with self._restoring_server:
            if self._restored_server != now:
                self._restored_server = now
                names: list[str] = []
                for name, code in list(self.tracker.saved.entries.items()):
                    follows = names and not name.startswith("keep:") and name not in session.state.playing
                    if follows or await replay.needs_server(name, code):
                        names.append(name)
                await replay.restore(names)
        return replay

    async def silence(self) -> str | None:
        """Ends all sound here, whoever made it. Returns what is in doubt."""
        self.forget_playing()
        if self.memory.pid or self.session or self.is_there:
            self.memory.tree_is_stopped = True
            self.memory.owes_silence = self.is_there
            self.save_soon()
        if not (session := self.open_session):
            return await silence_without_sclang(self.memory.state.server)
        self.silencer.begin_stop(session, self._language_stopped)
        doubt = await self.silencer.doubt()
        # A server that has just died answers nothing, and is silent.
        return None if doubt == UNCONFIRMED and has_gone(session.state.server) else doubt

    def _language_stopped(self) -> None:
        self.memory.owes_silence = False
        self.save_soon()

    def forget_playing(self) -> None:
        self.memory.forget_playing()
        self.save_soon()

    def remember(self, state: State) -> None:
        self.memory.follow(state, self.server_is_due or state.server.condition == "crashed")
        self.save_soon()

    def save_soon(self) -> None:
        self._store.set_soon(HOSTS[self.kind], self.memory)

    async def settle(self) -> None:
        """Returns once what sclang has reported is on disk."""
        await self.tracker.write()
        if not self._store.is_saved:
            await self._store.settled()

    def hear(self, session: Session, kind: str, content: Any) -> None:
        if self.closing:
            return
        if kind == "changed":
            self.tracker.hear(session, content)
        elif kind == "state":
            if session is self._restored and not self._attempt:
                self.remember(session.state)
            self.changed.fire()
        elif kind == "bye" and not self.resume_asked:
            self.forget_playing()

    async def _attach(self, session: Session) -> None:
        session.listener = lambda kind, content: self.hear(session, kind, content)
        try:
            await session.load()
        except Lost:
            return
        # Another sclang with the bridge waits its turn. One with the same process has recompiled.
        while (current := self.open_session) and current.pid != session.pid:
            await current.ended.wait()
        if current:
            current.end("sclang recompiled before the code finished.")
        self.session = session
        self.on_arrival(session)
        self.arrived(session)
        if self.memory.owes_silence:
            self.silencer.begin_stop(session, self._language_stopped)
        self.changed.fire()
        self.context.spawn(self._watch, session)

    async def _watch(self, session: Session) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_pinging, session)
            nursery.start_soon(self._maintain, session)
            await session.ended.wait()
            self.changed.fire()
            if not self.closing:
                self.departed(session)

    async def _keep_pinging(self, session: Session) -> None:
        while session.is_open:
            session.ping()
            await self.check(session)
            await pause(session)

    async def _maintain(self, session: Session) -> None:
        while session.is_open:
            with suppress(Refusal):  # a full disk or a lost sclang is told to whoever calls next
                await self.settle()
                if session is self.ready_session and not self._attempt:
                    await self.maintain_server(session)
            await pause(session)

    async def maintain_server(self, session: Session) -> None:
        if session.state.server.condition == "running":
            await self.restore_after_boot(session)


async def pause(session: Session) -> None:
    with trio.move_on_after(PING_SECONDS):
        await session.ended.wait()

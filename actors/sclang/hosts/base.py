"""An sclang process over time: each new session in it is restored before anyone gets to use it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json, News, Refusal
from backline.actors.runtime.store import Store

from ..connection.listener import BridgeListener
from ..connection.post import PostWindow
from ..connection.session import Lost, Session, State
from ..messages import MEMORY_KEY
from ..restore.replay import Replay, needs_server
from ..restore.tracker import DefinitionTracker
from ..server.boot import boot_server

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

    def __init__(
        self, context: Context, store: Store, folder: Path, tracker: DefinitionTracker, post: PostWindow
    ) -> None:
        self.context = context
        self.folder = folder
        self.tracker = tracker
        self.post = post
        self.listener = BridgeListener(folder / "address", self._attach)
        self.session: Session | None = None
        self.on_arrival: Callable[[Session], None] = lambda session: None
        self.closing = False
        self.stops = 0
        self.cause: str | None = None  # why the last session ended, if nobody asked for that
        self.resume_asked: bool | None = None  # None unless a recompile that we began is under way
        self._store = store
        self._key = MEMORY_KEY.format(kind=self.kind)
        # The process and the state of the last restored session, which outlast this run.
        self.pid: int | None
        self.pid, state = store.recall(self._key) or (None, None)
        self.memory = State.read(state) if state else State()
        self._is_dirty = False
        self._restored: Session | None = None
        self._attempt: Attempt | None = None
        self._restored_server: tuple[Session, int | None] | None = None
        self._restoring_server = trio.Lock()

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

    @abstractmethod
    def arrived(self, session: Session) -> None: ...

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
            replay = Replay(session, self.tracker)
            try:
                await self.tracker.write()
                await self.restore(replay)
                await session.ask("restored")
                break
            except Lost as lost:
                if len(culprits) >= 3:
                    raise
                culprits.append(lost.culprit or "")
                # Once may be chance. Twice, and it would bring down every sclang to come.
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
        self._restored, self.pid = session, session.pid
        self._remember(session.state)
        if session.state.server.condition == "running":
            self._restored_server = session, session.state.server.pid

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

    async def boot(self, session: Session) -> Json:
        status = await boot_server(session, self.post)
        replay = await self.restore_after_boot(session)
        await self.settle()
        return status | (replay.report() if replay.restored or replay.not_restored else {})

    async def restore_after_boot(self, session: Session) -> Replay:
        """After a boot, runs the `keep` blocks that need the server, and the definitions made after them."""
        replay, now = Replay(session, self.tracker), (session, session.state.server.pid)
        async with self._restoring_server:
            if self._restored_server != now:
                self._restored_server = now
                names: list[str] = []
                for name, code in list(self.tracker.saved.entries.items()):
                    follows = names and not name.startswith("keep:") and name not in session.state.playing
                    if follows or await needs_server(name, code):
                        names.append(name)
                await replay.restore(names, self.memory)
        return replay

    async def start_afresh(self) -> None:
        """After `quit` or a reboot the definitions and their settings are kept, and nothing else."""
        self.pid = None
        self._remember(State(settings=self.memory.settings))
        await self.settle()

    def forget_playing(self) -> None:
        self.stops += 1
        self.memory.playing.clear()
        self._is_dirty = True

    def _remember(self, state: State) -> None:
        # What played on a server that has crashed is yet to be resumed.
        if state.server.condition != "crashed":
            self.memory, self._is_dirty = replace(state, playing=dict(state.playing)), True

    async def settle(self) -> None:
        """Returns once what sclang has reported is on disk."""
        await self.tracker.write()
        if self._is_dirty:
            self._is_dirty = False
            await self._store.remember(self._key, (self.pid, astuple(self.memory)))

    def hear(self, session: Session, kind: str, content: Any) -> None:
        if self.closing:
            return
        if kind == "changed":
            self.tracker.hear(session, content)
        elif kind == "state" and session is self._restored and not self._attempt:
            self._remember(session.state)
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
        self.context.spawn(self._watch, session)

    async def _watch(self, session: Session) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_pinging, session)
            nursery.start_soon(self._maintain, session)
            await session.ended.wait()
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

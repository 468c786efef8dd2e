"""The sclang actor. Every handler runs aside, so that no slow code holds up a note or a stop."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.formats.osc import Double
from backline.actors.outputs.messages import Objection, PlayCues, VetCues
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.awake import stay_awake
from backline.actors.runtime.messages import Hush, Json, News, Refusal, Result
from backline.actors.runtime.store import Store
from backline.actors.runtime.wording import nearest
from backline.actors.transport.messages import Clock

from . import messages as m
from .code import windows
from .code.help import Manual
from .code.long_texts import PAGE, LongTexts
from .connection.post import PostWindow
from .connection.session import Session
from .evaluation import Evaluation
from .hosts.base import BUSY, BUSY_SECONDS, Host
from .hosts.selector import HostSelector
from .restore.definitions import SavedDefinitions, read
from .restore.tracker import DefinitionTracker
from .server import cues
from .server.boot import quit_server
from .server.capture import Captures
from .server.silence import CONFIRM_SECONDS, Silencing
from .settings import SuperColliderSettings

PREPARE_SECONDS = 30.0
AWAKE_SECONDS = 5.0


class Sclang(Actor):
    def __init__(
        self,
        context: Context,
        settings: SuperColliderSettings,
        store: Store,
        run_folder: Path,
    ) -> None:
        super().__init__(context)
        self._saved = SavedDefinitions(store)
        self._tracker = DefinitionTracker(self._saved)
        self._post = PostWindow(self._announce_error)
        self._hosts = HostSelector(context, settings, store, run_folder, self._tracker, self._post)
        self._captures = Captures(context)
        self._notes = cues.Notes()
        self._texts = LongTexts()
        self._manual: Manual | None = None
        self._clock = Clock()
        self._epoch = 0
        self._stops = 0

    async def start(self) -> None:
        await self._saved.open()
        self.context.listen(Clock, self._follow)
        self.context.spawn(self._hold_off_sleep)
        for host in self._hosts.all:
            if not self.resuming:
                await host.start_afresh()
            await self.context.nursery.start(host.listener.serve)
            host.on_arrival = self._send_clock
        if (managed := self._hosts.managed) in self._hosts.all and managed.memory.playing:
            managed.cause = "Backline restarted sclang."
            managed.bring_up()

    async def close(self) -> None:
        self._notes.release()
        for host in self._hosts.all:
            host.closing = True
        await self._hosts.managed.end_process()

    async def _hold_off_sleep(self) -> None:
        async def until(is_busy: bool) -> None:
            while is_busy != bool(self._captures.nodes or self._hosts.is_playing):  # noqa: ASYNC110
                await trio.sleep(AWAKE_SECONDS)

        while True:
            await until(is_busy=True)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(stay_awake, self.context)
                await until(is_busy=False)
                nursery.cancel_scope.cancel()

    def _announce_error(self, line: str, passed_over: int) -> None:
        text = "SuperCollider posted an error. sc_post_recent shows the rest."
        self.context.publish(
            News("sc_error", text, {"posted": line} | ({"more": passed_over} if passed_over else {}))
        )

    async def _promptly(self, work: Callable[[Session], Awaitable[Result]]) -> Result:
        async def in_time(host: Host, session: Session) -> Result:
            with trio.move_on_after(BUSY_SECONDS):
                return await work(session)
            raise Refusal(f"{BUSY} Try again.")

        return await self._hosts.use(in_time)

    @handles_aside
    async def evaluate(self, wanted: m.Evaluate) -> m.Answer:
        stops = self._stops
        source, written = await read(wanted.code)

        async def work(host: Host, session: Session) -> m.Answer:
            if not session.quiet.is_set():
                with trio.move_on_after(wanted.timeout):
                    await session.quiet.wait()
            if stops != self._stops:
                raise Refusal("A stop came while the code waited for sclang, so it was not run.")
            return await Evaluation(host, session, source, written, wanted, self._texts).answer()

        return await self._hosts.use(work)

    @handles
    async def read_more(self, wanted: m.ReadMore) -> m.Answer:
        return self._texts.more(wanted.id, wanted.offset)

    @handles_aside
    async def recent_posts(self, wanted: m.RecentPosts) -> m.Answer:
        host = await self._hosts.present()
        await self._hosts.catch_up()
        lines = self._post.recent(wanted.count, wanted.containing)
        data: Json = {"lines": len(lines), "from": host.kind if host else "no sclang is running"}
        if (session := self._hosts.session) and not session.greeting["has_class"]:
            data["note"] = "This IDE's posts are not seen until `backline sc install` and a recompile."
        return m.Answer(data, self._texts.first("\n".join(lines), PAGE, "text", data))

    @handles_aside
    async def boot_server(self, _: m.BootServer) -> Json:
        return await self._hosts.use(lambda host, session: host.boot(session))

    @handles_aside
    async def quit_server(self, _: m.QuitServer) -> Json:
        if not await self._hosts.present():
            return {"running": False}

        async def work(host: Host, session: Session) -> Json:
            status = await quit_server(session)
            await host.settle()
            return status

        return await self._hosts.use(work)

    @handles_aside
    async def recompile(self, wanted: m.Recompile) -> Json:
        host = await self._hosts.choose()
        return {"ran_in": host.kind} | await host.recompile(wanted.resume)

    @handles_aside
    async def list_windows(self, _: m.ListWindows) -> Json:
        if not await self._hosts.present():
            return {"windows": [], "note": "No sclang is running or attached."}
        return await self._promptly(lambda session: session.ask("windows"))

    @handles_aside
    async def photograph(self, wanted: m.Photograph) -> m.Answer:
        if wanted.window == "screen":
            return await trio.to_thread.run_sync(
                windows.grab_screen, self._hosts.session, abandon_on_cancel=True
            )
        if not await self._hosts.present():
            raise Refusal("No sclang is running or attached, so it has no windows.")
        return await self._promptly(lambda session: windows.photograph(session, wanted.window))

    @handles_aside
    async def attach_script(self, _: m.GetAttachScript) -> Json:
        if self._hosts.ide not in self._hosts.all:
            note = 'No IDE can attach until mode is "auto" or "attach" under [supercollider] in config.toml.'
            return await self._hosts.ide.instructions() | {"note": note}
        return await self._hosts.ide.instructions() | {"attached": bool(self._hosts.ide.open_session)}

    @handles_aside
    async def help(self, wanted: m.Help) -> m.Answer:
        async def work(session: Session) -> m.Answer:
            if not self._manual or self._manual.session is not session:
                self._manual = Manual(session)
            answer = await self._manual.look_up(wanted.query)
            data = answer.data | {"version": session.greeting["version"]}
            return m.Answer(data, self._texts.first(answer.text or "", PAGE, "text", data))

        return await self._promptly(work)

    @handles_aside
    async def definitions(self, wanted: m.Definitions) -> Json:
        await self._hosts.catch_up()
        await self._tracker.write()
        entries, forgotten = self._saved.entries, []
        for given in wanted.forget:
            names = [name for name in entries if given in ("all", name, name.partition(":")[2])]
            if not names and given != "all":
                raise Refusal(
                    f"Nothing is kept as {given[:80]!r}, so nothing was forgotten.",
                    nearest=nearest(given, entries),
                )
            forgotten += names
        await self._saved.update(dict.fromkeys(forgotten))
        session = self._hosts.session
        data: Json = {
            "definitions": list(entries),
            "playing": sorted(session.state.playing) if session else [],
        }
        data["server"] = session.state.server.condition if session else "off"
        extras = {"forgotten": forgotten, "not_restorable": sorted(self._tracker.unrestorable)}
        return data | {key: names for key, names in extras.items() if names}

    @handles
    async def hush(self, wanted: Hush) -> str | None:
        self._epoch = max(self._epoch, wanted.epoch)
        return await self._silence(only_our_sound=True)

    @handles
    async def silence(self, _: m.Silence) -> Json:
        await self._hosts.present()
        doubt = await self._silence(only_our_sound=False)
        return {"silent": not doubt} | ({"unconfirmed": doubt} if doubt else {})

    async def _silence(self, only_our_sound: bool) -> str | None:
        self._stops += 1
        self._notes.cut()
        doubts: list[str] = []

        async def silence_one(host: Host) -> None:
            host.forget_playing()
            if doubt := await self._silence_host(host, only_our_sound and host is self._hosts.ide):
                doubts.append(doubt)

        async with trio.open_nursery() as nursery:
            for host in self._hosts.all:
                nursery.start_soon(silence_one, host)
                self.context.spawn(self._settle, host)
        return " ".join(doubts) or None

    @staticmethod
    async def _settle(host: Host) -> None:
        with suppress(Refusal):
            await host.settle()

    async def _silence_host(self, host: Host, only_our_sound: bool) -> str | None:
        session, ide = host.open_session, self._hosts.ide
        if not session:
            # After a daemon restart the IDE plays on, and has yet to attach again.
            if host is not ide or host.session or not ide.is_there or not host.memory.sounded:
                return None
            done = trio.Event()
            self.context.spawn(self._silence_on_arrival, done)
            with trio.move_on_after(CONFIRM_SECONDS):
                await done.wait()
            return (
                None if done.is_set() else "The IDE has not attached again yet, and is silenced when it does."
            )
        if only_our_sound and not (session.state.sounded or session.may_have_sounded):
            session.tell(time.monotonic(), "stopEvals")
            return None
        silencing = Silencing(self.context, session, self._captures)
        await silencing.wait()
        if not silencing.server_is_silent and session.is_open:
            return "scsynth did not confirm that it is silent."
        if host is ide and not silencing.language_has_stopped and session.is_open:
            return "The server is silent, but the IDE's sclang is busy. Its patterns stop when it answers."
        return None

    async def _silence_on_arrival(self, done: trio.Event) -> None:
        if session := await self._hosts.ide.arrival(60, unless_gone=True):
            await Silencing(self.context, session, self._captures).wait()
        done.set()

    @handles_aside
    async def start_capture(self, wanted: m.StartCapture) -> m.Capture:
        if not self._hosts.audible:
            await self._hosts.present()
            await self._hosts.catch_up()
        return await self._captures.start(self._hosts.audible, wanted)

    @handles_aside
    async def end_capture(self, wanted: m.EndCapture) -> m.Captured:
        return await self._captures.end(wanted)

    @handles_aside
    async def vet_cues(self, wanted: VetCues) -> tuple[Objection, ...]:
        trouble, host = None, self._hosts.current
        is_prepared = host and host.ready_session and host.ready_session is self._hosts.audible
        if wanted.prepare and not is_prepared:
            trouble = await self._prepare()
        session = self._hosts.audible or self._hosts.session
        if session and session.state.server.port is None:
            trouble = "SuperCollider's default server does not listen on UDP."
        if trouble:
            tracks = dict.fromkeys(cue.track for cue in wanted.cues)
            return tuple(Objection(track, trouble) for track in tracks)
        known = {"default", *(session.synthdefs if session else ())}
        if not any(session and session is each.ready_session for each in self._hosts.all):
            known |= {name.partition(":")[2] for name in self._saved.entries if name.startswith("SynthDef:")}
        return cues.objections(wanted.cues, known)

    async def _prepare(self) -> str | None:
        """Returns what stands in the way. A slow boot goes on, so that the track joins in when it can."""
        with trio.move_on_after(PREPARE_SECONDS):
            try:
                await self.boot_server(m.BootServer())
            except Refusal as refusal:
                return str(refusal)
            return None
        return "SuperCollider is still starting."

    @handles
    async def play_cues(self, wanted: PlayCues) -> None:
        if wanted.epoch < self._epoch:
            return
        managed = self._hosts.managed
        if session := self._hosts.audible:
            self._notes.play(session.state.server, session.synthdefs, wanted.cues)
        elif (
            not self._hosts.current
            and managed.memory.server.condition != "off"
            and managed in self._hosts.all
        ):
            # The page has played on through a restart.
            managed.is_started = True
            managed.bring_up()

    def _follow(self, clock: Clock) -> None:
        was_playing, self._clock = self._clock.tempo, clock
        self._epoch = max(self._epoch, clock.epoch)
        if clock.tempo is None:
            self._notes.release()
        if clock.tempo or was_playing:
            for host in self._hosts.all:
                if session := host.open_session:
                    self._send_clock(session)

    def _send_clock(self, session: Session) -> None:
        now, segments = time.monotonic(), self._clock.tempo.segments if self._clock.tempo else ()
        fields = [(each.at - now, each.bar, each.cps, each.slope, each.beats_per_bar) for each in segments]
        session.tell(now, "clock", *(Double(number) for each in fields for number in each))

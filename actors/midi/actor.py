"""The actor named "midi": it knows the instruments and the ports, and routes to each port's own actor."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from backline.actors.outputs.messages import Objection, PlayCues, VetCues
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import Display, Hush, Json, Message, News, Refusal
from backline.actors.runtime.ref import Ref, Status
from backline.actors.runtime.store import Store
from backline.actors.transport.messages import Clock

from .child.wire import MidiEvent
from .definitions import saving
from .definitions.fields import unknown
from .definitions.instruments import Entry, Instruments
from .definitions.model_store import ModelStore
from .definitions.summaries import search
from .encode.cues import events_of, target_of
from .encode.steps import events_of_steps
from .encode.vetting import Vetting, choices_in
from .inputs.inputs import Inputs
from .messages import (
    Capture,
    Describe,
    SaveCatalog,
    SaveInstrument,
    SaveModel,
    SearchSounds,
    SendSteps,
    Switch,
)
from .ports.discovery import Discovery
from .ports.output_actor import Play, Prepare, Release, SendClock
from .ports.port import Ambiguous, Port
from .ports.port_state import PortState, check_events, sent_early
from .ports.routing import Route, Router, UnknownTarget
from .ports.stranded_notes import StrandedNotes
from .replies import Overview
from .settings import MidiSettings

CHORE_SECONDS = 0.5
OPEN_SECONDS = 20.0
MOST_COMPLAINTS = 10
SWITCHED_OFF = "midi.switched_off"


@dataclass(frozen=True)
class Retime(Message[None]):
    """Goes through the queue, so that the end of a piece comes after that piece's last cues."""

    clock: Clock


class Midi(Actor):
    def __init__(
        self,
        context: Context,
        settings: MidiSettings,
        folder: Path,
        store: Store,
        transport: Ref,
        page: Ref,
    ) -> None:
        super().__init__(context)
        self._store = store
        self._page = page
        self._clock = context.supervisor.events.latest(Clock) or Clock()
        self._models = ModelStore(folder)
        self._instruments = Instruments(folder, self._models)
        self._discovery = Discovery(context, settings.api, self._ports_changed)
        self._router = Router(
            context,
            self._instruments,
            self._discovery,
            StrandedNotes(context, store),
            settings.bytes_per_second,
        )
        self._inputs = Inputs(context, self._discovery, transport, lambda: self._clock)
        self._switched_off = set[str](store.recall(SWITCHED_OFF, []))
        self._overview = Overview(
            self._instruments, self._discovery, self._router, self._inputs, self._switched_off
        )
        self._leader: Entry | None = None
        self._following = trio.CancelScope()
        self._complaints: set[str] = set()
        self._one_save_at_a_time = trio.Lock()

    async def start(self) -> None:
        self.context.listen(Clock, lambda clock: self.context.ref.tell(Retime(clock)))
        self.context.listen(Status, self._status_changed)
        self._reload()
        self.context.spawn(self._do_chores)
        self.context.spawn(self._router.release_stranded)

    async def close(self) -> None:
        self._following.cancel()
        await self._router.close()

    async def _do_chores(self) -> None:
        shown: object = None
        dropped = 0
        while True:
            if (rows := self._overview.rows()) != shown:
                self.context.publish(Display("instruments", shown := rows))
            await trio.sleep(CHORE_SECONDS)
            self._reload()
            self._router.wake_waiting()
            await self._router.forget_absent()
            if dropped < (dropped := sum(state.dropped for state in self._router.states)):
                self._complain("MIDI notes were dropped: they were overdue, or more than their port carries.")

    def _complain(self, text: str) -> None:
        """Once for each piece."""
        if text not in self._complaints and len(self._complaints) < MOST_COMPLAINTS:
            self._complaints.add(text)
            self.context.publish(News("midi", text))

    def _status_changed(self, status: Status) -> None:
        if status.name == self._page.name:
            self.context.spawn(self._spread_clock)

    def _ports_changed(self) -> None:
        self._router.rescan()
        self.context.spawn(self._spread_clock)

    def _reload(self) -> None:
        if not self._instruments.reload():
            return
        if error := self._instruments.error:
            self.context.publish(News("midi", f"{error}. The instruments stay as they were."))
        self._ports_changed()
        leader = next((each.entry for each in self._instruments.listed if each.entry.clock == "follow"), None)
        if leader != self._leader:
            self._following.cancel()
            self._leader, self._following = leader, trio.CancelScope()
            if leader:
                self.context.spawn(self._follow, leader, self._following)

    async def _follow(self, leader: Entry, scope: trio.CancelScope) -> None:
        with scope:
            await self._inputs.follow(leader.id, leader.port, leader.latency_ms / 1000)

    async def _look(self) -> None:
        self._reload()
        await self._discovery.refresh()

    def _clocked(self) -> dict[Port, float]:
        """The ports that are to get clock, with their latency."""
        ports: dict[Port, float] = {}
        for each in self._instruments.listed:
            if each.entry.clock is True and each.id not in self._switched_off:
                with suppress(Ambiguous):
                    if port := self._router.port_of(each.entry.port):
                        ports.setdefault(port, each.latency)
        return ports

    async def _spread_clock(self) -> None:
        # They are opened along with the page, so as to be ready for Start on the first bar.
        if self._clock.tempo or self._page.status.state == "running":
            if any(each.entry.clock is True for each in self._instruments.listed):
                self._discovery.start()
            for port in self._clocked():
                await self._router.open(port)
        latencies = self._clocked()
        for state in self._router.states:
            wanted = self._clock.tempo and state.is_present and state.port in latencies
            clock = sent_early(self._clock, latencies[state.port]) if wanted else Clock()
            if clock != state.clock:
                state.clock = clock
                state.ref.tell(SendClock(clock))

    @handles
    async def retime(self, message: Retime) -> None:
        has_ended = self._clock.tempo and not message.clock.tempo
        self._clock = message.clock
        if has_ended:
            for state in self._router.states:
                state.ref.tell(Release(only_piece=True))
        await self._spread_clock()

    @handles
    async def hush(self, message: Hush) -> str | None:
        """Each port's actor is hushed directly. Left to say is which ports could not be reached."""
        self._router.epoch = message.epoch
        unreached = []
        for state in self._router.states:
            state.epoch = message.epoch
            if state.may_be_sounding and not state.ref.is_up:
                state.may_be_sounding = False
                unreached.append(state.port.steady_name)
        if not unreached:
            return None
        return f"{', '.join(unreached)} went away in the middle of a note, which ends when it is back."

    @handles_aside
    async def vet_cues(self, message: VetCues) -> tuple[Objection, ...]:
        await self._look()
        vetting = Vetting(self._router, self._instruments, self._switched_off)
        vetting.vet(message.cues)
        if message.prepare and not any(each.fatal for each in vetting.objections):
            self._complaints.clear()
            async with trio.open_nursery() as nursery:
                for port in vetting.targets.keys() | self._clocked():
                    nursery.start_soon(self._prepare, port, vetting, message)
        return tuple(vetting.objections)

    async def _prepare(self, port: Port, vetting: Vetting, message: VetCues) -> None:
        targets = vetting.targets.get(port, set())
        state = await self._router.open(port, *targets)
        try:
            await state.ref.ask(Prepare(list(vetting.opening.get(port, {}).values())), OPEN_SECONDS)
        except Refusal as error:
            tracks = dict.fromkeys(cue.track for cue in message.cues if target_of(cue) in targets)
            vetting.objections += [Objection(track, str(error)) for track in tracks]

    @handles
    async def play_cues(self, message: PlayCues) -> None:
        if not self._discovery.has_looked:
            await self._look()
        routes: dict[str | None, tuple[Route, PortState | None]] = {}
        batches: dict[PortState, list[MidiEvent]] = {}
        for cue in message.cues:
            try:
                if (target := target_of(cue)) not in routes:
                    route = self._router.route(target)
                    is_on = route.port and route.instrument.id not in self._switched_off
                    routes[target] = (
                        route,
                        await self._router.open(route.port, target) if route.port and is_on else None,
                    )
                route, state = routes[target]
                if state:
                    events = events_of(cue, route.instrument)
                    # The port would refuse the whole batch for it, other tracks' notes included.
                    check_events(events, state.instruments)
                    batches.setdefault(state, []).extend(events)
            except Refusal as error:
                self._complain(
                    f"Track {cue.track} cannot sound in full: {error} {choices_in(error) or ''}".strip()
                )
        for state, events in batches.items():
            state.ref.tell(Play(events, message.epoch))

    @handles_aside
    async def send_steps(self, message: SendSteps) -> Json:
        await self._look()
        route = self._router.route(message.instrument)
        instrument = route.instrument
        events = events_of_steps(message.steps, instrument)
        if instrument.id in self._switched_off:
            raise Refusal(f"The person has switched {instrument.id} off, in the page's rig view.")
        if not route.port:
            ports = [each.name for each in self._discovery.outputs]
            raise Refusal(
                f"{instrument.id} is unplugged: there is no port {instrument.entry.port!r}.", ports=ports
            )
        state = await self._router.open(route.port, message.instrument)
        await state.ref.ask(Prepare([]), OPEN_SECONDS)
        now = time.monotonic()
        await state.ref.ask(Play([each._replace(at=now + each.at) for each in events], message.epoch))
        if message.epoch < state.epoch:
            raise Refusal("stop came first, so it is not being played.")
        seconds = round(max(each.at + each.length for each in events), 3)
        count = sum(len(each.messages) + bool(each.length) for each in events)
        channels = sorted({each.channel + 1 for each in events if each.channel >= 0})
        return {
            "instrument": instrument.id,
            "port": route.port.name,
            "channels": channels,
            "messages": count,
            "seconds": seconds,
        }

    @handles_aside
    async def capture(self, message: Capture) -> Json:
        await self._look()
        instrument = self._instruments.find(message.port)
        return await self._inputs.capture(message, instrument.entry.port if instrument else message.port)

    @handles_aside
    async def describe(self, message: Describe) -> Json:
        await self._look()
        if message.instrument is None:
            return self._overview.everything(list(self._models.paths()))
        try:
            return self._overview.details(self._router.instrument(message.instrument), message.offset)
        except UnknownTarget:
            if message.instrument not in self._models.paths():
                raise
            return self._overview.of_model(self._models.get(message.instrument), message.offset)

    @handles_aside
    async def search_sounds(self, message: SearchSounds) -> Json:
        self._reload()
        name = message.instrument
        if not self._instruments.find(name) and name in self._models.paths():
            model = self._models.get(name)
        else:
            if not self._instruments.find(name):
                await self._discovery.refresh()
            model = self._router.instrument(name).working_model()
        return {"model": model.id} | search(
            model, message.query, message.category, message.limit, message.offset
        )

    @handles_aside
    async def switch(self, message: Switch) -> Json:
        ids = [row["id"] for row in self._overview.rows()]
        if message.instrument not in ids:
            raise unknown("There is no instrument", message.instrument, ids)
        if message.on:
            self._switched_off.discard(message.instrument)
        else:
            self._switched_off.add(message.instrument)
            for state in self._router.states:
                state.ref.tell(Release(message.instrument))
        await self._spread_clock()
        await self._store.remember(SWITCHED_OFF, sorted(self._switched_off))
        self.context.publish(
            News("midi", f"The person switched {message.instrument} {'on' if message.on else 'off'}.")
        )
        return {"id": message.instrument, "enabled": message.on}

    async def _save(self, work: Callable[[], Json]) -> Json:
        async with self._one_save_at_a_time:
            reply = await trio.to_thread.run_sync(work)
        self._reload()
        return reply

    @handles_aside
    async def save_model(self, message: SaveModel) -> Json:
        return await self._save(lambda: saving.save_model(self._models, message))

    @handles_aside
    async def save_catalog(self, message: SaveCatalog) -> Json:
        return await self._save(lambda: saving.save_catalog(self._models, message))

    @handles_aside
    async def save_instrument(self, message: SaveInstrument) -> Json:
        await self._look()
        found = self._overview.ports_for(message.changes["port"])
        return (
            await self._save(lambda: saving.save_instrument(self._models, self._instruments, message)) | found
        )

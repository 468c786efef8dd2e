"""The actor of one output port. Whatever goes to the port goes through it."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

import trio

from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import DeviceAbsent, Hush, Json, Message, Refusal
from backline.actors.transport.messages import Clock

from ..child.wire import MidiEvent
from ..definitions.parameter import SCENE
from ..link import Link
from .port_state import PortState, check_events
from .stranded_notes import StrandedNotes

CONFIRM_SECONDS = 1.0
SETTLE_SECONDS = 5.0
# Reading an order holds the child up, so none is long.
EVENTS_PER_ORDER = 64
# A channel with no note for this long is taken to be out of use.
UNUSED_SECONDS = 4.0
SETTING_LEAD_SECONDS = 0.005


@dataclass(frozen=True)
class Play(Message[None]):
    """All or none."""

    events: Sequence[MidiEvent]
    epoch: int


@dataclass(frozen=True)
class Prepare(Message[None]):
    """Sends a coming piece's settings now, where nothing plays that they would disturb."""

    settings: Sequence[MidiEvent]


@dataclass(frozen=True)
class Release(Message[None]):
    instrument: str | None = None
    only_piece: bool = False


@dataclass(frozen=True)
class SendClock(Message[None]):
    clock: Clock


class OutputActor(Actor):
    def __init__(
        self, context: Context, state: PortState, stranded: StrandedNotes, bytes_per_second: int
    ) -> None:
        super().__init__(context)
        self._state = state
        self._stranded = stranded
        self._bytes_per_second = bytes_per_second
        self._link: Link | None = None
        self._is_open = trio.Event()
        self._last_note: dict[int, float] = {}

    async def start(self) -> None:
        state, port = self._state, self._state.port
        if not state.is_present:
            raise DeviceAbsent(f"{port.steady_name} is unplugged.")
        arguments = (port.api, port.name, str(self._bytes_per_second))
        link = await Link.open(
            self.context, "send", *arguments, subject=port.steady_name, on_report=self._take_in
        )
        self.context.spawn(link.run)
        await link.ready.wait()
        self._link = link
        link.tell("release_stranded", notes=list(state.note_ends), channels=list(state.channels_used))
        state.may_be_sounding = False
        now = time.monotonic()
        for setting in list(state.settings.values()):
            # The port's instruments may have changed since, and their rules with them.
            with suppress(Refusal):
                self._send([setting._replace(at=now, of_piece=False)])
        await self.send_clock(SendClock(state.clock))
        self._is_open.set()

    async def close(self) -> None:
        if self._link and not self._link.child.ended and await self._silence():
            return
        now = time.monotonic()
        self._state.may_be_sounding |= bool(self._link) and any(
            end > now for end in self._state.note_ends.values()
        )

    @handles
    async def play(self, message: Play) -> None:
        if message.epoch >= self._state.epoch:
            self._send(self._with_head_start(message.events))

    @handles_aside
    async def prepare(self, message: Prepare) -> None:
        assert self._link
        now = time.monotonic()
        busy = {channel for (channel, _), end in self._state.note_ends.items() if end > now}
        busy |= {channel for channel, at in self._last_note.items() if at > now - UNUSED_SECONDS}
        self._send(
            [
                each._replace(at=now)
                for each in message.settings
                if each.channel not in busy and not (busy and each.key.startswith(SCENE))
            ]
        )
        await self._link.ask("settle", SETTLE_SECONDS)

    @handles
    async def release(self, message: Release) -> None:
        assert self._link
        self._link.tell("release", **asdict(message))
        self._state.forget_settings_after(time.monotonic(), message.instrument, message.only_piece)
        self._last_note.clear()

    @handles
    async def send_clock(self, message: SendClock) -> None:
        assert self._link
        clock = message.clock
        segments = clock.tempo.segments if clock.tempo and clock.epoch >= self._state.epoch else ()
        self._link.tell("clock", segments=[asdict(each) for each in segments], generation=clock.generation)

    @handles
    async def hush(self, message: Hush) -> str | None:
        self._state.epoch = message.epoch
        if self._state.may_be_sounding:
            with trio.move_on_after(CONFIRM_SECONDS / 2):
                await self._is_open.wait()
            if not self._link:
                return "its process is being replaced, and will then release the notes."
        if self._link and not await self._silence():
            raise Refusal("its process is stuck; the next one will release the notes.")
        return None

    async def _silence(self) -> bool:
        assert self._link
        self._link.drop_unsent()
        now = time.monotonic()
        self._state.forget_settings_after(now, None, only_piece=False)
        self._last_note.clear()
        sounding = dict(self._state.note_ends)
        if confirmed := await self._link.ask("hush", CONFIRM_SECONDS):
            ends = self._state.note_ends
            ends |= {key: min(end, now) for key, end in sounding.items() if ends.get(key) == end}
            if all(end <= now for end in ends.values()):
                self._stranded.forget(self._state.port.name)
        return confirmed

    def _with_head_start(self, events: Sequence[MidiEvent]) -> list[MidiEvent]:
        """Adds an early copy of each changed setting, so that slow SysEx does not delay its note.

        The child skips the second copy. No setting goes out before the channel's previous note.
        """
        early: list[MidiEvent] = []
        changed: list[MidiEvent] = []
        known: dict[str, MidiEvent] = {}
        for event in events:
            if event.once:
                last = known.get(event.key) or self._state.settings.get(event.key)
                # Whatever follows a changed sound is sent again too.
                if changed or not last or last.messages != event.messages:
                    changed.append(event)
                known[event.key] = event
            elif event.length and event.of_piece:
                own = [each for each in changed if (each.channel, each.at) == (event.channel, event.at)]
                lead = sum(each.gap + SETTING_LEAD_SECONDS for each in own)
                at = max(event.at - lead, self._last_note.get(event.channel, -math.inf) + 1e-6)
                early += [each._replace(at=at) for each in own if at < event.at]
                changed.clear()
                self._last_note[event.channel] = event.at
        return [*early, *events]

    def _send(self, events: Sequence[MidiEvent]) -> None:
        assert self._link
        check_events(events, self._state.instruments)
        for event in events:
            self._state.note_down(event)
        self._stranded.add(self._state.port.name, self._state.note_ends)
        for first in range(0, len(events), EVENTS_PER_ORDER):
            self._link.tell("play", events=events[first : first + EVENTS_PER_ORDER])

    def _take_in(self, report: Json) -> None:
        if "sent" in report and self._link:
            self._state.sent.update(report["sent"])
            self._state.dropped += report["dropped"]
            self._state.lateness_us += report["lateness_us"]
            self._state.forget_notes_before(report["past"])

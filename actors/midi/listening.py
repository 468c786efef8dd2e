"""The two uses of an input: capturing what a person plays, and following a clock."""

import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json, News, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.supervisor import Policy
from backline.actors.transport.messages import Clock, Follow, Segment, TempoMap

from .child.wire import CONTROL, NOTE_OFF, NOTE_ON
from .discovery import Discovery
from .fields import unknown
from .follow import GONE_SECONDS, Follower
from .input import Heard, Input, Listen
from .messages import Capture
from .notation import mini_notation, note_name, notes_in, on_grid
from .ports import Ambiguous, Port, find_port

DEFAULT_BARS, DEFAULT_BPM = 4, 120
FIRST_NOTE_SECONDS = 20
LONGEST_CAPTURE_SECONDS = 600
MOST_NOTES = 1000
MOST_NOTES_LISTED = 100


class Inputs:
    def __init__(
        self, context: Context, discovery: Discovery, transport: Ref, clock: Callable[[], Clock]
    ) -> None:
        self.leader_bpm: float | None = None
        self._context = context
        self._discovery = discovery
        self._transport = transport
        self._clock = clock
        self._users: Counter[str] = Counter()
        self._adding_or_removing = trio.Lock()

    def find(self, name: str) -> Port | None:
        with suppress(Ambiguous):
            return find_port(name, self._discovery.inputs)
        return None

    @asynccontextmanager
    async def _opened(self, port: Port) -> AsyncIterator[Ref]:
        """The port's actor lives for as long as anyone is in here."""
        supervisor = self._context.supervisor
        wanted = self._discovery.lasting_name(port)
        name = f"midi:{wanted} (input)"
        async with self._adding_or_removing:
            if name not in supervisor:
                supervisor.add(
                    name, lambda context: Input(context, lambda: self.find(wanted)), Policy(absent_retry=1)
                )
            self._users[name] += 1
        try:
            yield supervisor.ref(name)
        finally:
            with trio.CancelScope(shield=True):
                async with self._adding_or_removing:
                    self._users[name] -= 1
                    if not self._users[name]:
                        await supervisor.remove(name)

    async def follow(self, source: str, port_name: str, latency: float) -> None:
        """Runs until it is cancelled."""
        self._discovery.start()
        while not (port := self.find(port_name)):  # noqa: ASYNC110
            await trio.sleep(GONE_SECONDS)
        follower = Follower()

        def lead(tempo: TempoMap | None) -> None:
            if tempo or self.leader_bpm:
                self.leader_bpm = round(tempo.bpm_at(time.monotonic()), 2) if tempo else None
                self._transport.wake()
                self._transport.tell(Follow(source, tempo))

        def hear(heard: Heard) -> None:
            if heard.actor == ref.name:
                playing = self._clock().tempo
                beats = playing.segment_at(heard.at).beats_per_bar if playing else 4
                # An instrument that sounds late is heard that long after its own ticks.
                if tempo := follower.hear(heard.message, heard.at + latency, beats):
                    lead(tempo)

        async with self._opened(port) as ref:
            try:
                with self._context.supervisor.events.listening(Heard, hear):
                    while True:
                        ref.wake()
                        await trio.sleep(GONE_SECONDS)
                        if self.leader_bpm and follower.is_gone(time.monotonic() + latency):
                            lead(None)
                            self._context.publish(News("midi", f"The clock from {source} has stopped."))
            finally:
                lead(None)

    async def capture(self, request: Capture, port_name: str) -> Json:
        if request.seconds and request.bars:
            raise Refusal("Give seconds or bars, not both.")
        if not (port := find_port(port_name, self._discovery.inputs)):
            raise unknown("There is no MIDI input", port_name, (each.name for each in self._discovery.inputs))
        heard: list[tuple[float, list[int]]] = []
        first_note = trio.Event()

        def hear(event: Heard) -> None:
            kind = event.message[0] & 0xF0
            if (
                event.actor == ref.name
                and kind in (NOTE_ON, NOTE_OFF, CONTROL)
                and len(heard) < 100 * MOST_NOTES
            ):
                if kind == NOTE_ON and event.message[-1] and not first_note.is_set():
                    heard.clear()
                    first_note.set()
                heard.append((event.at, event.message))

        async with self._opened(port) as ref:
            with self._context.supervisor.events.listening(Heard, hear):
                await ref.ask(Listen())
                opened = ref.status
                if not (tempo := self._clock().tempo):
                    with trio.move_on_after(min(request.seconds or math.inf, FIRST_NOTE_SECONDS)):
                        await first_note.wait()
                    if not first_note.is_set():
                        return {
                            "port": port.name,
                            "notes": [],
                            "total": 0,
                            "mini": "~",
                            "heard": "No note came.",
                        }
                    tempo = TempoMap((Segment(heard[0][0], 0, (request.bpm or DEFAULT_BPM) / 240),))
                    first_bar = 0
                else:
                    first_bar = math.ceil(tempo.bar_at(time.monotonic()))
                start = tempo.time_at(first_bar)
                end = (
                    start + request.seconds
                    if request.seconds
                    else tempo.time_at(first_bar + (request.bars or DEFAULT_BARS))
                )
                if end - start > LONGEST_CAPTURE_SECONDS:
                    raise Refusal(f"A capture may last {LONGEST_CAPTURE_SECONDS} s.")
                await trio.sleep(max(end - time.monotonic(), 0))
                was_cut = ref.status != opened
        reply = transcribe(heard, tempo, first_bar, end, request.steps_per_bar)
        return (
            {"port": port.name}
            | reply
            | ({"problem": "The input was away for a part of it."} if was_cut else {})
        )


def transcribe(
    heard: list[tuple[float, list[int]]], tempo: TempoMap, first_bar: int, end: float, grid: int
) -> Json:
    bars = max(math.ceil(tempo.bar_at(end) - first_bar - 1e-6), 1)
    notes = on_grid(notes_in(heard, end), lambda at: (tempo.bar_at(at) - first_bar) * grid, bars * grid)
    listed = [
        {"note": note_name(each.note), "midi": each.note, "bar": each.step // grid, "step": each.step % grid}
        | {"steps": each.steps, "velocity": each.velocity, "channel": each.channel}
        for each in notes[:MOST_NOTES_LISTED]
    ]
    reply: Json = {
        "bpm": round(tempo.bpm_at(end), 2),
        "bars": bars,
        "steps_per_bar": grid,
        "total": len(notes),
    }
    reply |= {"mini": mini_notation(notes[:MOST_NOTES], bars, grid), "notes": listed}
    if len(notes) > MOST_NOTES_LISTED:
        reply["cut"] = (
            f"`notes` has the first {MOST_NOTES_LISTED}, `mini` the first {min(len(notes), MOST_NOTES)}."
        )
    if controls := {
        str(data[1]): data[2] for _, data in heard if data[0] & 0xF0 == CONTROL and len(data) == 3
    }:
        reply["controls"] = controls
    return reply

"""Writing down what a person plays, against the piece's bars or else from their first note."""

import math
import time
from collections.abc import Callable, Sequence

import trio

from backline.actors.formats.tempo_map import Segment, TempoMap
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.transport.messages import Clock

from ..child.wire import CONTROL, NOTE_OFF, NOTE_ON
from ..messages import Capture
from .notation import GridNote, mini_notation, note_name, notes_in, on_grid

DEFAULT_BARS, DEFAULT_BPM = 4, 120
FIRST_NOTE_SECONDS = 20
LONGEST_SECONDS = 600
MOST_MESSAGES = 100_000
# These keep a reply to a readable size.
MOST_NOTES_WRITTEN, MOST_NOTES_LISTED = 700, 100


class PhraseRecorder:
    def __init__(self, request: Capture, clock: Callable[[], Clock]) -> None:
        if request.seconds and request.bars:
            raise Refusal("Give seconds or bars, not both.")
        self._request = request
        self._clock = clock
        self._began_with = clock()
        self._tempo = self._began_with.tempo
        self._first_note = trio.Event()
        self._keys: list[tuple[float, Sequence[int]]] = []  # each with its bar
        self._controls: dict[str, int] = {}

    def _present_tempo(self) -> TempoMap | None:
        """The piece's current tempo, or its last one if the piece has ended."""
        clock = self._clock()
        if self._began_with.tempo and clock.tempo and clock.generation == self._began_with.generation:
            self._tempo = clock.tempo
        return self._tempo

    def hear(self, at: float, message: Sequence[int]) -> None:
        kind = message[0] & 0xF0 if len(message) == 3 else None
        if kind == CONTROL:
            self._controls[str(message[1])] = message[2]
        if kind == NOTE_ON and message[2] and not self._tempo:
            self._tempo = TempoMap((Segment(at, 0, (self._request.bpm or DEFAULT_BPM) / 240),))
            self._first_note.set()
        if (
            kind in (NOTE_ON, NOTE_OFF)
            and len(self._keys) < MOST_MESSAGES
            and (tempo := self._present_tempo())
        ):
            self._keys.append((tempo.bar_at(at), message))

    async def record(self) -> Json:
        seconds, grid = self._request.seconds, self._request.steps_per_bar
        if not self._tempo:
            with trio.move_on_after(min(seconds or math.inf, FIRST_NOTE_SECONDS)):
                await self._first_note.wait()
        if not (tempo := self._present_tempo()):
            return self._reply([], 1) | {"problem": "No note came."}
        first = math.ceil(tempo.bar_at(time.monotonic())) if self._began_with.tempo else 0
        start = tempo.time_at(first)
        last = tempo.bar_at(start + seconds) if seconds else first + (self._request.bars or DEFAULT_BARS)
        if tempo.time_at(last) - start > LONGEST_SECONDS + 1:
            raise Refusal(f"A capture may last {LONGEST_SECONDS} s.")
        while (left := (tempo := self._present_tempo() or tempo).time_at(last) - time.monotonic()) > 0:  # noqa: ASYNC110
            await trio.sleep(min(left, 0.25))
        bars = max(math.ceil(last - first - 1e-6), 1)
        notes = on_grid(notes_in(self._keys, last), lambda bar: (bar - first) * grid, bars * grid)
        return {"bpm": round(tempo.bpm_at(time.monotonic()), 2), "bars": bars} | self._reply(notes, bars)

    def _reply(self, notes: list[GridNote], bars: int) -> Json:
        grid = self._request.steps_per_bar
        reply: Json = {"steps_per_bar": grid, "mini": mini_notation(notes[:MOST_NOTES_WRITTEN], bars, grid)}
        reply["total"] = len(notes)
        reply["notes"] = [
            {
                "note": note_name(each.note),
                "midi": each.note,
                "bar": each.step // grid,
                "step": each.step % grid,
            }
            | {"steps": each.steps, "velocity": each.velocity, "channel": each.channel}
            for each in notes[:MOST_NOTES_LISTED]
        ]
        if len(notes) > MOST_NOTES_LISTED:
            reply["cut"] = f"`notes` holds the first {MOST_NOTES_LISTED}, `mini` up to {MOST_NOTES_WRITTEN}."
        return reply | ({"controls": self._controls} if self._controls else {})

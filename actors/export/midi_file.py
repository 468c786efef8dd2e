"""A Standard MIDI File from a piece's events. It is made in a child process."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mido
from pydantic import TypeAdapter

from backline.actors.formats.drums import DRUM_CHANNEL, DRUM_KEYS
from backline.actors.runtime.messages import Json
from backline.actors.runtime.worker_child import serve

TICKS_A_BEAT = 960
LONGEST_BEAT_MICROSECONDS = 0xFFFFFF
MELODIC_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]
SPARE_KEYS = [key for key in (*range(60, 82), *range(35, 60)) if key not in DRUM_KEYS.values()]
# At one tick, a note ends before the next begins, and settings come in between.
OFF, SETTING, ON = range(3)


@dataclass(frozen=True)
class PieceEvent:
    """Times are in bars."""

    track: str
    begin: float
    end: float
    level: float = 0.9
    sound: str | None = None
    note: float | None = None
    channel: float | None = None
    program: float | None = None
    control: float | None = None
    amount: float | None = None


def seven_bits(value: float) -> int:
    return min(max(round(value), 0), 127)


class Score:
    def __init__(self, events: Iterable[PieceEvent], bars: int, ticks_a_bar: float) -> None:
        self._events = sorted(events, key=lambda event: event.begin)
        self._ticks_a_bar = ticks_a_bar
        self.last_tick = round(bars * ticks_a_bar)
        named = {round(event.channel) - 1 for event in self._events if event.channel}
        free = itertools.cycle([each for each in MELODIC_CHANNELS if each not in named] or MELODIC_CHANNELS)
        self._channels: dict[str, int] = defaultdict(lambda: next(free))
        spare = itertools.cycle(SPARE_KEYS)
        self.other_keys: dict[str, int] = defaultdict(lambda: next(spare))
        self.notes = self.left_out = 0
        self._programs: dict[tuple[str, int], int] = {}
        self._releases: dict[tuple[str, int, int], tuple[int, list[Any]]] = {}
        self.tracks: dict[str, list[list[Any]]] = defaultdict(list)
        for event in self._events:
            self._add(event)

    def _key(self, event: PieceEvent) -> tuple[int | None, bool]:
        """The key, if the event is a note, and whether it is a drum's."""
        drum = DRUM_KEYS.get((event.sound or "").rpartition("_")[2])
        if event.note is not None and (drum is None or event.channel):
            return round(event.note), False
        if event.sound is None:
            return None, False
        return drum or self.other_keys[event.sound], True

    def _add(self, event: PieceEvent) -> None:
        key, is_drum = self._key(event)
        if event.channel and 1 <= event.channel <= 16:
            channel = round(event.channel) - 1
        else:
            channel = DRUM_CHANNEL if is_drum else self._channels[event.track]
        tick = min(round(event.begin * self._ticks_a_bar), self.last_tick - 1)

        def put(tick: int, rank: int, kind: str, **values: int) -> list[Any]:
            self.tracks[event.track].append(
                entry := [tick, rank, mido.Message(kind, channel=channel, **values)]
            )
            return entry

        if event.program is not None and self._programs.get((event.track, channel)) != event.program:
            self._programs[event.track, channel] = seven_bits(event.program)
            put(tick, SETTING, "program_change", program=seven_bits(event.program))
        if event.control is not None and event.amount is not None:
            amount = seven_bits(127 * event.amount)
            put(tick, SETTING, "control_change", control=seven_bits(event.control), value=amount)
        if key is None or event.level <= 0:
            return
        if not 0 <= key <= 127:
            self.left_out += 1
            return
        # End the key's previous note here, since its later note-off would cut this one short.
        struck_at, release = self._releases.get((event.track, channel, key), (-1, [0]))
        if struck_at == tick:
            return
        release[0] = min(release[0], tick)
        end = min(max(round(event.end * self._ticks_a_bar), tick + 1), self.last_tick)
        put(tick, ON, "note_on", note=key, velocity=max(seven_bits(127 * event.level), 1))
        self._releases[event.track, channel, key] = tick, put(end, OFF, "note_off", note=key)
        self.notes += 1

    def track(self, name: str) -> mido.MidiTrack:
        track, now = mido.MidiTrack([mido.MetaMessage("track_name", name=name)]), 0
        for tick, _, message in sorted(self.tracks[name], key=lambda entry: entry[:2]):
            message.time, now = tick - now, tick
            track.append(message)
        track.append(mido.MetaMessage("end_of_track", time=self.last_tick - now))
        return track


def write_midi(
    events: Iterable[PieceEvent],
    path: Path,
    bars: int,
    cps: float,
    beats_per_bar: float,
    order: Sequence[str] = (),
) -> Json:
    while 1e6 / (cps * beats_per_bar) > LONGEST_BEAT_MICROSECONDS:
        beats_per_bar *= 2
    score = Score(events, bars, TICKS_A_BEAT * beats_per_bar)
    conductor = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=round(1e6 / (cps * beats_per_bar)))])
    # Three and a half beats are 7/8.
    if split := next((each for each in (1, 2, 4) if beats_per_bar * each % 1 == 0), None):
        count = min(round(beats_per_bar * split), 255)
        conductor.append(mido.MetaMessage("time_signature", numerator=count, denominator=4 * split))
    conductor.append(mido.MetaMessage("end_of_track", time=score.last_tick))
    names = [name for name in dict.fromkeys([*order, *score.tracks]) if name in score.tracks]
    tracks = [conductor, *map(score.track, names)]
    mido.MidiFile(ticks_per_beat=TICKS_A_BEAT, charset="utf-8", tracks=tracks).save(path)
    more = {"drum_keys": dict(score.other_keys), "notes_out_of_range": score.left_out}
    return {"notes": score.notes, "tracks": names} | {k: v for k, v in more.items() if v}


def midi_export(events: Path, path: Path, **settings: Any) -> Json:
    with events.open("rb") as lines:
        return write_midi(map(TypeAdapter(PieceEvent).validate_json, lines), path, **settings)


if __name__ == "__main__":
    serve(midi_export)

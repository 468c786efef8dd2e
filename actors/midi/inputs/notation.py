"""What was played, as notes on a grid and as mini-notation."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import mido

NAMES = ("c", "c#", "d", "eb", "e", "f", "f#", "g", "ab", "a", "bb", "b")


class Played(NamedTuple):
    start: float
    end: float
    note: int
    velocity: int
    channel: int


@dataclass(frozen=True, order=True)
class GridNote:
    step: int
    steps: int
    note: int
    velocity: int
    channel: int


def note_name(note: int) -> str:
    return f"{NAMES[note % 12]}{note // 12 - 1}"


def notes_in(heard: Iterable[tuple[float, Sequence[int]]], end: float) -> list[Played]:
    """Keys that are still down end at `end`."""
    played: list[Played] = []
    down: dict[tuple[int, int], Played] = {}
    for at, data in heard:
        message = mido.parse(data)
        if message and message.type in ("note_on", "note_off"):
            key = (message.channel, message.note)
            if key in down:
                played.append(down.pop(key)._replace(end=at))
            if message.type == "note_on" and message.velocity:
                down[key] = Played(at, end, message.note, message.velocity, message.channel + 1)
    return sorted([*played, *down.values()])


def on_grid(played: Iterable[Played], step_at: Callable[[float], float], steps: int) -> list[GridNote]:
    notes: dict[tuple[int, int, int], GridNote] = {}
    for each in played:
        if 0 <= (step := round(step_at(each.start))) < steps:
            length = max(min(round(step_at(each.end)), steps) - step, 1)
            notes[step, each.note, each.channel] = GridNote(
                step, length, each.note, each.velocity, each.channel
            )
    return sorted(notes.values())


def mini_notation(notes: Sequence[GridNote], bars: int, steps_per_bar: int) -> str:
    """Notes that begin and end together are a chord; those that overlap otherwise get a line of their own."""

    def weighted(word: str, steps: int) -> list[str]:
        return [word if steps == 1 else f"{word}@{steps}"] if steps else []

    lines: list[list[str]] = []
    ends: list[int] = []
    for (step, steps), chord in itertools.groupby(notes, lambda each: (each.step, each.steps)):
        # Mini-notation would read the minus of the lowest octave as a rest.
        names = list(
            dict.fromkeys(note_name(each.note) if each.note >= 12 else str(each.note) for each in chord)
        )
        line = next((index for index, end in enumerate(ends) if end <= step), len(lines))
        if line == len(lines):
            lines.append([])
            ends.append(0)
        word = names[0] if len(names) == 1 else f"[{','.join(names)}]"
        lines[line] += weighted("~", step - ends[line]) + weighted(word, steps)
        ends[line] = step + steps
    total = bars * steps_per_bar
    text = ", ".join(
        " ".join(line + weighted("~", total - end)) for line, end in zip(lines, ends, strict=True)
    )
    return "~" if not text else text if bars == 1 else f"[{text}]/{bars}"

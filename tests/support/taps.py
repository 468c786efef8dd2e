"""Recordings of scsynth and of a MIDI port, which go on for a whole test, also across JACK servers."""

import bisect
import json
import math
import sys
from pathlib import Path

import numpy as np

from tests.support.home import until
from tests.support.midi import Gear, is_note_on
from tests.support.recording import Recording

PERIOD_BYTES = 16
# What a client was given during one period goes out in the next, and the tap may run a period behind it.
PERIODS_UNDER_WAY = 3


class Tap(Gear, Recording):
    def __init__(self, studio, client, kind):
        self._periods_file = studio.folder / f"{client}.periods"
        self._periods_file.touch()
        script = Path(__file__).with_name("jack_tap.py")
        super().__init__(
            studio, [sys.executable, "-P", script, client, kind, self._periods_file], f"{client}:in"
        )
        self._rows, self._count = np.empty((2, 1024)), 0

    def unplug(self):
        self.process.kill()
        super().unplug()

    def _periods(self):
        """The time and the peak of each period so far."""
        added = self._periods_file.stat().st_size // PERIOD_BYTES - self._count
        rows = np.fromfile(self._periods_file, "d", 2 * added, offset=self._count * PERIOD_BYTES)
        if self._count + added > self._rows.shape[1]:
            self._rows = np.pad(self._rows, ((0, 0), (0, self._count + added)))
        self._rows[:, self._count : self._count + added] = rows.reshape(-1, 2).T
        self._count += added
        return self._rows[:, : self._count]

    @property
    def recorded_until(self):
        times = self._periods()[0]
        return float(times[-1]) if len(times) else -math.inf

    def levels(self, since, end=None):
        times, peaks = self._periods()
        first, last = np.searchsorted(times, [since, math.inf if end is None else end])
        return times[first:last], peaks[first:last]

    async def arrival_of(self, moment):
        """By when all that was sent before `moment` is here. Counted in periods, since JACK may stall."""
        await until(lambda: len(self.levels(moment)[0]) > PERIODS_UNDER_WAY, what=f"JACK runs {self.port}")
        return float(self.levels(moment)[0][PERIODS_UNDER_WAY])


class ServerTap(Tap):
    """The left output of whichever scsynth runs."""

    name = "scsynth"

    def __init__(self, studio):
        super().__init__(studio, "speakers", "audio")


class MidiTap(Tap):
    """An instrument on the port "box". It sounds, at level 1, while it holds a note."""

    name = "MIDI"

    def __init__(self, studio):
        super().__init__(studio, "box", "midi")
        self._read_bytes = 0
        self._held = set()
        self._note_ons = []
        self._change_times, self._held_after = [-math.inf], [frozenset()]

    def _read_messages(self):
        with self._log.open("rb") as log:
            log.seek(self._read_bytes)
            lines = log.read().split(b"\n")[:-1]
        for line in lines:
            self._read_bytes += len(line) + 1
            at, message = json.loads(line)
            if message[0] & 0xF0 not in (0x80, 0x90):
                continue
            if is_note_on(message):
                self._note_ons.append((at, message[1]))
                self._held.add((message[0] & 0x0F, message[1]))
            else:
                self._held.discard((message[0] & 0x0F, message[1]))
            self._change_times.append(at)
            self._held_after.append(frozenset(self._held))

    def note_ons(self, since):
        """Each as (time, note)."""
        self._read_messages()
        return self._note_ons[bisect.bisect_left(self._note_ons, (since,)) :]

    def held_at(self, moment):
        """The notes, as (channel, note), that have had no note-off of their own."""
        self._read_messages()
        return self._held_after[bisect.bisect_right(self._change_times, moment) - 1]

    def levels(self, since, end=None):
        times, _ = super().levels(since, end)
        self._read_messages()
        changes = [bisect.bisect_right(self._change_times, at) for at in times.tolist()]
        return times, np.array([bool(self._held_after[index - 1]) for index in changes], float)

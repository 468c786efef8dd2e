"""What may be sounding on one port, as far as the daemon can know.

An entry is made when a message is handed to the port's process. It goes only when that process confirms
silence, or reports that it has played past the entry's end. So what is left when a process dies, hangs or
loses its port is exactly what the next one has to end.
"""

import math
from collections.abc import Iterable

from ..child.player import SOSTENUTO, SUSTAIN, Key
from ..child.wire import CONTINUE, CONTROL, START, STOP, MidiEvent

# An unplugging is noticed late, so a note-off that was sent this recently may not have arrived.
DOUBT_SECONDS = 1.0
PEDAL_DOWN = 64


class Sounding:
    def __init__(self, notes: Iterable[Key] = (), was_started: bool = False) -> None:
        """The arguments are what an earlier run left behind."""
        self.note_ends: dict[Key, float] = dict.fromkeys(notes, math.inf)
        self._pedal_ends: dict[Key, float] = {}
        # When the receiver's sequencer is to be stopped, by what started it: "clock", or a "command" in code.
        self._run_ends: dict[str, float] = {"clock": math.inf} if was_started else {}
        # These two are stored. They only grow until the next silence, so a piece soon stops causing writes.
        self.notes_played = set(self.note_ends)
        self.was_started = was_started
        # True from a stop until the port confirms silence.
        self.owes_silence = False

    def __bool__(self) -> bool:
        return bool(self.note_ends or self._pedal_ends or self._run_ends)

    @property
    def is_running(self) -> bool:
        return bool(self._run_ends)

    def add(self, event: MidiEvent) -> None:
        status, *data = event.messages[0]
        if event.length:
            key = (event.channel, data[0])
            self.note_ends[key] = max(self.note_ends.get(key, 0), event.at + event.length)
            self.notes_played.add(key)
        elif status & 0xF0 == CONTROL and data[0] in (SUSTAIN, SOSTENUTO):
            self._pedal_ends[event.channel, data[0]] = math.inf if data[1] >= PEDAL_DOWN else event.at
        elif status in (START, CONTINUE, STOP):
            self.set_running("command", status != STOP, event.at)

    def set_running(self, by: str, is_running: bool, at: float) -> None:
        if is_running:
            self._run_ends[by] = math.inf
            self.was_started = True
        elif by in self._run_ends:
            self._run_ends[by] = min(self._run_ends[by], at)

    def forget_before(self, played_until: float) -> None:
        safe = played_until - DOUBT_SECONDS
        self.note_ends = {key: end for key, end in self.note_ends.items() if end > safe}
        self._pedal_ends = {key: end for key, end in self._pedal_ends.items() if end > safe}
        self._run_ends = {key: end for key, end in self._run_ends.items() if end > safe}

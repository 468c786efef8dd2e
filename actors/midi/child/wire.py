"""What a port's actor and its child say to each other."""

import json
import os
import select
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

# The exit status of a child whose port, or whose JACK server, has gone.
UNPLUGGED = 75
HEARTBEAT_SECONDS = 0.25
EVERY_CHANNEL = -1

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL, PROGRAM, PRESSURE, BEND, SYSEX = range(0x80, 0x100, 0x10)
SONG_POSITION, END_OF_SYSEX, TICK, START, CONTINUE, STOP = 0xF2, 0xF7, 0xF8, 0xFA, 0xFB, 0xFC
TICKS_PER_BEAT = 24
TICKS_PER_SIXTEENTH = 6


class MidiEvent(NamedTuple):
    """Messages that go out together. Those of one channel keep their order, however long they wait."""

    messages: Sequence[Sequence[int]]
    channel: int  # 0-15; EVERY_CHANNEL for a reset
    at: float = 0.0
    length: float = 0.0  # only a note has one; the child sends its note-off
    key: str = ""  # names what this sets, so that a later value can stand in for it
    once: bool = False  # skipped if the instrument has this value already
    gap: float = 0.0  # how long the instrument then needs before more SysEx; after a reset, before anything
    clears: str = ""  # the instrument then forgets what was set under keys that begin with this
    instrument: str = ""
    of_piece: bool = False

    @property
    def is_sysex(self) -> bool:
        return self.messages[0][0] == SYSEX


def report(**fields: Any) -> None:
    print(json.dumps(fields, separators=(",", ":")), flush=True)


class Orders:
    """Reads stdin without ever blocking past a deadline."""

    def __init__(self) -> None:
        self._lines: deque[bytes] = deque()
        self._partial = b""

    def next(self, within: float) -> dict[str, Any] | None:
        # Not poll or epoll: their timeouts are whole milliseconds.
        if not self._lines and select.select([0], [], [], max(within, 0))[0]:
            if not (received := os.read(0, 1 << 16)):
                raise SystemExit
            *lines, self._partial = (self._partial + received).split(b"\n")
            self._lines += lines
        return json.loads(self._lines.popleft()) if self._lines else None

"""The tempo and the place in the bar of a MIDI clock that comes in."""

import statistics
from collections import deque
from collections.abc import Sequence

from backline.actors.formats.tempo_map import Segment, TempoMap

from ..child.wire import CONTINUE, SONG_POSITION, START, STOP, TICK, TICKS_PER_BEAT, TICKS_PER_SIXTEENTH

# Ticks come with milliseconds of jitter, so a line is fitted through two beats of them.
TICKS_FITTED = 2 * TICKS_PER_BEAT
# A tick's length at 5 BPM.
GONE_SECONDS = 0.5


class Follower:
    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=TICKS_FITTED)
        self._position = 0  # of the next tick
        self._resume_at = 0
        self._was_just_placed = False

    def lose_count(self) -> None:
        self._times.clear()

    def is_gone(self, now: float) -> bool:
        return not self._times or now - self._times[-1] > GONE_SECONDS

    def hear(self, message: Sequence[int], at: float, playing: TempoMap | None) -> TempoMap | None:
        """Gives an estimate once a beat."""
        status = message[0]
        beats_per_bar = playing.segment_at(at).beats_per_bar if playing else 4
        self._was_just_placed |= status in (START, CONTINUE)
        if status == START:
            self._position = 0
        elif status == STOP:
            # Many devices tick on while stopped. The count goes on with them, so that the beat stays even.
            self._resume_at = self._position
        elif status == SONG_POSITION and len(message) == 3:
            self._resume_at = (message[1] | message[2] << 7) * TICKS_PER_SIXTEENTH
        elif status == CONTINUE:
            self._position = self._resume_at
        elif status == TICK:
            if self.is_gone(at):
                self._times.clear()
                # A tick carries no position, so after a gap the count is taken from the playing piece.
                if playing and not self._was_just_placed:
                    self._position = round(playing.bar_at(at) * beats_per_bar * TICKS_PER_BEAT)
            self._was_just_placed = False
            self._times.append(at)
            self._position += 1
            if self._position % TICKS_PER_BEAT == 1 and len(self._times) >= TICKS_PER_BEAT:
                return self._estimate(beats_per_bar)
        return None

    def _estimate(self, beats_per_bar: float) -> TempoMap | None:
        # Medians, since one stall on the way delivers several ticks far from the line.
        times = list(self._times)
        half = len(times) // 2
        tick = statistics.median(
            (late - early) / half for early, late in zip(times, times[half:], strict=False)
        )
        if tick < 0.001:
            return None
        at = statistics.median(time + back * tick for back, time in enumerate(reversed(times)))
        per_bar = TICKS_PER_BEAT * beats_per_bar
        return TempoMap(
            (Segment(at, (self._position - 1) / per_bar, 1 / (tick * per_bar), 0, beats_per_bar),)
        )

"""Bars against time. One bar is one cycle; time is `time.monotonic()`, which all processes share."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Segment:
    """From `bar`, reached at time `at`, the tempo is `cps` and changes by `slope` with each second."""

    at: float
    bar: float
    cps: float
    slope: float = 0.0
    beats_per_bar: float = 4

    def bar_at(self, time: float) -> float:
        elapsed = time - self.at
        return self.bar + elapsed * (self.cps + self.slope * max(elapsed, 0) / 2)

    def time_at(self, bar: float) -> float:
        bars = bar - self.bar
        # This form of the quadratic's root also holds for a slope of zero.
        return self.at + 2 * bars / (
            self.cps + math.sqrt(max(self.cps**2 + 2 * self.slope * max(bars, 0), 0))
        )

    def cps_at(self, time: float) -> float:
        return self.cps + self.slope * max(time - self.at, 0)


@dataclass(frozen=True)
class TempoMap:
    """Segments in order. The first also reaches back in time, and the last, always steady, goes on."""

    segments: tuple[Segment, ...]

    def segment_at(self, time: float) -> Segment:
        return next((each for each in reversed(self.segments) if each.at <= time), self.segments[0])

    def bar_at(self, time: float) -> float:
        return self.segment_at(time).bar_at(time)

    def time_at(self, bar: float) -> float:
        return next((each for each in reversed(self.segments) if each.bar <= bar), self.segments[0]).time_at(
            bar
        )

    def cps_at(self, time: float) -> float:
        return self.segment_at(time).cps_at(time)

    def bpm_at(self, time: float) -> float:
        return self.cps_at(time) * 60 * self.segment_at(time).beats_per_bar

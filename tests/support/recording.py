"""Questions to a running recording of an output. Every time is one of `time.monotonic()`."""

import time

import numpy as np

from tests.support.home import until

AUDIBLE = 0.001  # -60 dBFS


class Recording:
    """A subclass gives `recorded_until`, and `levels(since, end)`: times, and the peak at each."""

    name = "the output"

    async def catch_up(self, to=None):
        """Waits until all up to this moment, or up to the present, is recorded. Returns the moment."""
        to = time.monotonic() if to is None else to
        within = 30 + max(to - time.monotonic(), 0)
        await until(lambda: self.recorded_until >= to, within, f"the recording of {self.name} grows")
        return to

    def peak(self, since, end=None):
        return float(self.levels(since, end)[1].max(initial=0))

    def loud_times(self, since, end=None, level=AUDIBLE):
        times, peaks = self.levels(since, end)
        return times[peaks > level]

    def sounds_now(self, seconds=0.5, level=AUDIBLE):
        """Whether there is any sound in the last `seconds` that are recorded."""
        return self.peak(self.recorded_until - seconds) > level

    def silent_since(self, since, level=AUDIBLE):
        """Only as far as is recorded, so `catch_up` first."""
        return self.peak(since) <= level

    def onsets(self, since, end=None, level=0.02, gap=0.05):
        """When the sound passes `level` after at least `gap` below it."""
        loud = self.loud_times(since - gap, end, level)
        starts = loud[np.diff(loud, prepend=-np.inf) > gap]
        return starts[starts >= since].tolist()

    def gaps(self, since, end=None, level=AUDIBLE, longer_than=0.02):
        """The stretches below `level`, each as (start, seconds)."""
        end = self.recorded_until if end is None else end
        edges = np.concatenate([[since], self.loud_times(since, end, level), [end]])
        lengths = np.diff(edges)
        return [(float(edges[i]), float(lengths[i])) for i in np.flatnonzero(lengths > longer_than)]

    async def until_sound(self, within=30, level=AUDIBLE):
        """Waits for sound later than this call, and returns when it came."""
        since = time.monotonic()
        await until(
            lambda: self.peak(max(since, self.recorded_until - 5)) > level, within, f"{self.name} sounds"
        )
        return float(self.loud_times(since, level=level)[0])

    async def until_silence(self, seconds=0.5, within=30, level=AUDIBLE):
        """Waits for so many seconds of silence later than this call, and returns when they began."""
        await self.catch_up(time.monotonic() + seconds)
        await until(lambda: not self.sounds_now(seconds, level), within, f"{self.name} falls silent")
        return self.recorded_until - seconds

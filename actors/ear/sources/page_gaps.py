"""Where the page's output lost sound during a capture, although the file goes on without a hole.

The page reports its own dropouts. A frozen browser may not, since its audio clock simply stands still. That
shows in when the blocks arrive: a busy link delays them for a while, and a stall delays all that follow.
"""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from backline.actors.page.protocol import Dropout

# Shorter stalls cannot be told from a busy link, so they are left to the page.
SHORTEST_STALL_SECONDS = 0.1
SMALLEST_STEP_SECONDS = 0.005
# A sound card's clock may gain this much on the system's. Over hours that would otherwise hide a stall.
LARGEST_DRIFT = 2e-4
# Losses this close together are named as one.
NEAR_SECONDS = 0.5


class Arrival(NamedTuple):
    at: float  # in `time.monotonic()`
    position: float  # how many seconds of the file had been played by then

    @property
    def lag(self) -> float:
        return self.at - self.position * (1 - LARGEST_DRIFT)


class Gap(NamedTuple):
    position: float
    seconds: float
    cause: str


@dataclass
class Loss:
    began: float
    ended: float
    seconds: dict[str, float]  # by cause; the causes are different views of the same lost time


class PageGaps:
    def __init__(self) -> None:
        # Only the arrivals that no later one has beaten, so each has a greater lag than the one before.
        self._arrivals: list[Arrival] = []
        self._dropouts: list[Dropout] = []

    def note_arrival(self, at: float, position: float) -> None:
        arrival = Arrival(at, position)
        while self._arrivals and self._arrivals[-1].lag >= arrival.lag:
            self._arrivals.pop()
        self._arrivals.append(arrival)

    def note_dropout(self, dropout: Dropout) -> None:
        self._dropouts.append(dropout)

    def stalls_after(self, position: float) -> bool:
        return any(self._position(stall.began) >= position for stall in self._stalls())

    def within(self, length: float) -> list[Gap]:
        """The gaps in the first `length` seconds of the file, in order."""
        if not self._arrivals:
            return []
        reported = [loss(each.at, each.seconds, each.cause) for each in self._dropouts]
        inside = [
            each
            for each in self._stalls() + reported
            if self._position(each.ended) >= 0 and self._position(each.began) < length
        ]
        gaps = []
        for each in merged(inside):
            cause, seconds = max(each.seconds.items(), key=lambda item: item[1])
            gaps.append(Gap(max(self._position(each.began), 0), seconds, cause))
        return gaps

    def _stalls(self) -> list[Loss]:
        steps = [
            loss(before.at, after.lag - before.lag, "stalled")
            for before, after in pairwise(self._arrivals)
            if after.lag - before.lag > SMALLEST_STEP_SECONDS
        ]
        return [each for each in merged(steps) if each.seconds["stalled"] >= SHORTEST_STALL_SECONDS]

    def _position(self, at: float) -> float:
        index = bisect_left(self._arrivals, at, key=lambda arrival: arrival.at)
        after = self._arrivals[min(index, len(self._arrivals) - 1)]
        position = after.position - (after.at - at)
        return max(position, self._arrivals[index - 1].position) if index else position


def loss(began: float, seconds: float, cause: str) -> Loss:
    return Loss(began, began + seconds, {cause: seconds})


def merged(losses: list[Loss]) -> list[Loss]:
    result: list[Loss] = []
    for each in sorted(losses, key=lambda each: each.began):
        if result and each.began <= (last := result[-1]).ended + NEAR_SECONDS:
            last.ended = max(last.ended, each.ended)
            for cause, seconds in each.seconds.items():
                last.seconds[cause] = last.seconds.get(cause, 0) + seconds
        else:
            result.append(each)
    return result

"""The verdicts of a run of stops. An output is watched from a stop's reply until it is next asked to play."""

import time
from collections import Counter

from tests.support.outputs import NAMED_SECONDS

ROUNDS_SHOWN = 3


class Ledger:
    def __init__(self, outputs):
        self.outputs = outputs
        self.counts = Counter()
        self.failures = []
        self.rounds = []  # for each, what was done, in words
        self._watched = {}  # by output: since when, and the round of that stop

    def note(self, words):
        self.rounds[-1].append(words)

    def fail(self, kind, words, since_round=None):
        self.counts[f"FAILED: {kind}"] += 1
        last = len(self.rounds) - (1 if self.rounds[-1] or len(self.rounds) == 1 else 2)
        first = last if since_round is None else since_round
        shown = sorted({*range(max(last - ROUNDS_SHOWN + 1, 0), last + 1), first})
        story = "".join(f"\n    {number}: {'; '.join(self.rounds[number])}" for number in shown)
        self.failures.append(f"stop {first}, {kind}: {words}")
        print(f"FAILED {self.failures[-1]}{story}", flush=True)

    async def watch(self, stop, names, amid):
        """Takes a stop's reply. `names` are the outputs that were asked to play before it."""
        sounding = set()
        for name in names:
            since = stop.answered_at
            if stop.names(name):
                try:
                    since = await self.outputs.by_name[name].until_silence(0.3, within=NAMED_SECONDS)
                except AssertionError:
                    self.fail("a named part never fell silent", name)
                    continue
                if await self.outputs.sound_after(name, stop.answered_at):
                    sounding.add(name)
            self._watched[name] = since, len(self.rounds) - 1
        needless = [actor for actor in stop.named if actor.partition(":")[0] not in sounding]
        self.counts["replies that named a part that still sounded"] += bool(sounding)
        self.counts["replies that named a silent part"] += bool(needless)
        for actor in needless:
            self.counts[f"named though silent: {actor}, after {amid}"] += 1

    async def judge(self, names):
        """Ends the watch on these outputs."""
        for name in names:
            if name in self._watched:
                since, stop_round = self._watched.pop(name)
                self.counts["seconds of outputs watched"] += time.monotonic() - since
                if heard := await self.outputs.sound_after(name, since):
                    self.fail(f"sound on {name}", heard, stop_round)

    def forget(self):
        self._watched.clear()

    def summary(self):
        return "\n".join(f"  {round(count):6} {what}" for what, count in sorted(self.counts.items()))

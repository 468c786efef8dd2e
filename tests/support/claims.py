"""Holds the state's `playing` against the page's output: silence under that word has to be reported."""

import time
from contextlib import asynccontextmanager

import trio

from tests.support.caller import Caller
from tests.support.home import until

# The state is given this long to learn of a silence.
GRACE_SECONDS = 0.5
REPORT_SECONDS = 10


class Claims:
    def __init__(self, home, sink):
        self.caller, self.sink = Caller(home), sink
        self.reported = 0
        self._playing_at, self._reports = [], []
        self._dropouts = None

    async def _look(self):
        asked = time.monotonic()
        if not (state := await self.caller.attempt("get_session_state")):
            return
        if state["playing"]:
            self._playing_at.append(asked)
        dropouts = state.get("dropouts") and (state["dropouts"]["count"], state["dropouts"]["seconds"])
        if dropouts and dropouts != self._dropouts:
            self._reports.append(time.monotonic())
            self.reported += 1
        self._dropouts = dropouts

    async def _keep_looking(self, enough):
        while not enough.is_set():
            await self._look()
            await trio.sleep(0.25)

    def _unreported(self, since, end):
        """The gaps in which the state said `playing`, and since whose start no dropout has been reported."""
        return [
            (round(start - since, 2), round(seconds, 2))
            for start, seconds in self.sink.gaps(since, end, longer_than=GRACE_SECONDS)
            if any(start + GRACE_SECONDS < at < start + seconds for at in self._playing_at)
            and not any(at > start for at in self._reports)
        ]

    @asynccontextmanager
    async def checked(self):
        """For a block throughout which a piece with no rests should play."""
        await self._look()
        since, enough = time.monotonic(), trio.Event()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_looking, enough)
            yield
            end = await self.sink.catch_up()
            try:
                await until(lambda: not self._unreported(since, end), REPORT_SECONDS)
            except AssertionError:
                gaps = self._unreported(since, end)
                raise AssertionError(
                    f"`playing` in unreported silence, as (start, seconds): {gaps}"
                ) from None
            enough.set()

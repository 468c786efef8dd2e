"""One recording, from its start until it is stopped, its bars are over or its source stays away."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.formats.wav import seconds_in
from backline.actors.page.protocol import Moment
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.transport.messages import GetClock

from .listening import LEAD_SECONDS, next_line
from .recording_files import RecordingFiles
from .sources.capture import Capture

RETURN_SECONDS = 60.0
RETRY_SECONDS = 2.0
# A part that is interrupted sooner than this ends the recording. A full disk would get file after file.
SHORTEST_PART_SECONDS = 3.0
CLOCK_SECONDS = 0.2


class Recording:
    """After a break it goes on in a further file, because the source's sample rate may have changed."""

    def __init__(
        self, source: str, files: RecordingFiles, new_capture: Callable[[Path], Capture], transport: Ref
    ) -> None:
        self.source = source
        self.files = files
        self.since = time.time()
        self.bars: int | None = None
        self.from_bar: float | None = None
        self.stopping = trio.Event()
        self.done = trio.Event()
        self.scope = trio.CancelScope()
        self._new_capture = new_capture
        self._transport = transport
        self._capture: Capture | None = None
        self._generation = 0
        self._seconds = 0.0
        self._details: Json = {}
        self._gaps: list[Json] = []
        self._breaks: list[str] = []

    @property
    def summary(self) -> Json:
        paths = self.files.paths
        more = {
            "paths": paths if len(paths) > 1 else None,
            "interrupted": " ".join(dict.fromkeys(self._breaks)),
        }
        return (
            {"source": self.source, "path": next(iter(paths), None), "seconds": round(self._seconds, 3)}
            | self._details
            | {"gaps": self._gaps}
            | {key: value for key, value in more.items() if value}
            | self.files.note
        )

    async def carry_on(self, since: float) -> None:
        """Takes up a recording that the last run left."""
        self.since = since
        self._breaks.append("Backline ended or was restarted meanwhile.")
        for path in list(self.files.paths):
            if not self.files.drop_if_empty(path):
                self._seconds += await trio.to_thread.run_sync(seconds_in, path)
        await self.files.deliver(is_whole=False)

    async def begin(self, bars: int | None = None) -> None:
        capture = self._new_capture(self.files.add())
        try:
            await capture.open()
            moment = None
            if bars:
                clock = await self._transport.ask(GetClock())
                if not clock.tempo:
                    raise Refusal("No piece plays, so there are no bars to count. Leave bars out.")
                moment = next_line(clock.tempo, time.monotonic())
                self.bars, self.from_bar, self._generation = bars, moment.bar, clock.generation
            await capture.begin(moment)
        except BaseException:
            with trio.CancelScope(shield=True):
                await capture.close()
            self.files.drop_if_empty(capture.path)
            raise
        self._capture = capture

    async def run(self, on_change: Callable[[], None]) -> None:
        while capture := self._capture or await self._resumed():
            on_change()
            await capture.end(await self._await_end(capture))
            await capture.settle()
            await self.close()
            result = capture.result
            named = {"path": capture.path} if capture.path != self.files.paths[0] else {}
            self._seconds += result.seconds
            self._gaps += [gap | named for gap in result.gaps]
            self._details["sample_rate"] = result.sample_rate
            if self.files.drop_if_empty(capture.path):
                why = "it was moved or deleted" if result.seconds else "the recording ended before it began"
                self._breaks.append(f"There is no file at {capture.path}: {why}.")
            if result.interrupted:
                self._breaks.append(result.interrupted)
            await self.files.deliver(is_whole=not self._breaks)
            if self.bars or not result.interrupted or result.seconds < SHORTEST_PART_SECONDS:
                return

    async def close(self) -> None:
        if self._capture:
            capture, self._capture = self._capture, None
            await capture.close()

    async def _resumed(self) -> Capture | None:
        deadline = trio.current_time() + RETURN_SECONDS
        while not (self._capture or self.stopping.is_set()) and trio.current_time() < deadline:
            try:
                await self.begin()
            except Refusal:
                with trio.move_on_after(RETRY_SECONDS):
                    await self.stopping.wait()
        return self._capture

    async def _await_end(self, capture: Capture) -> Moment | None:
        """The tempo may change on the way, so the last bar line is only fixed just before it comes."""
        while not (self.stopping.is_set() or capture.interrupted.is_set()):
            if self.bars and self.from_bar is not None:
                with suppress(Refusal):  # the transport is restarting; ask again next time
                    clock, last = await self._transport.ask(GetClock()), self.from_bar + self.bars
                    if not clock.tempo or clock.generation != self._generation:
                        self._breaks.append(f"The music stopped before {self.bars} bars were over.")
                        return None
                    if (at := clock.tempo.time_at(last)) < time.monotonic() + LEAD_SECONDS:
                        self._details |= {"from_bar": self.from_bar, "bars": self.bars}
                        return Moment(at, last)
            with trio.move_on_after(CLOCK_SECONDS):
                await self.stopping.wait()
        return None

"""The page's output. It arrives in blocks, and goes on in the same file when the page is reloaded."""

import math
import secrets
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import trio

from backline.actors.formats.wav import Layout, WavWriter
from backline.actors.page.messages import CallPage
from backline.actors.page.protocol import (
    CapturedBlock,
    CaptureReport,
    Dropout,
    EndCapture,
    Moment,
    StartCapture,
)
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.ref import Ref

from .capture import Capture, CaptureResult
from .page_gaps import NEAR_SECONDS, PageGaps

# About a minute and a half of sound can wait for a slow disk.
QUEUED_BLOCKS = 512
# Blocks come five times a second. After this long without one, the page may have been reloaded.
ASK_AGAIN_SECONDS = 0.5
LONGEST_GAP_SECONDS = 60.0
ANSWER_SECONDS = 30.0
# The page may report a dropout this long after it happened.
DROPOUT_DELAY_SECONDS = 1.0
CLOCK_READINGS = 5


class PageCapture(Capture):
    """With `metering` it is for listening: it also measures tracks, and does not wait for a lost page."""

    def __init__(self, path: Path, context: Context, page: Ref, metering: bool) -> None:
        super().__init__(path)
        self._context = context
        self._page = page
        self._metering = metering
        self._id = secrets.token_hex(8)
        self._post, self._blocks = trio.open_memory_channel[tuple[CapturedBlock, float]](QUEUED_BLOCKS)
        self._cleanup = ExitStack()
        self._writer: WavWriter | None = None
        self._last: CapturedBlock | None = None
        self._last_position = 0.0  # where that block ends in the file, in seconds
        self._written: trio.Event | None = None
        self._ending = False
        self._ended_at = 0.0
        self._gaps = PageGaps()
        # The bars in which the page is to count events, and its report at the end.
        self.bars: tuple[float, float] | None = None
        self.report: CaptureReport | None = None

    async def open(self) -> None:
        """Opens no page, since a recording must not bring back a window that the person has closed."""

    async def begin(self, moment: Moment | None) -> None:
        events = self._context.supervisor.events
        self._cleanup.enter_context(events.listening(CapturedBlock, self._hear))
        self._cleanup.enter_context(events.listening(Dropout, self._gaps.note_dropout))
        self.result.began_at = moment.at if moment else time.monotonic()
        self._written = trio.Event()
        self._context.spawn(self._write_blocks, self._written)
        await self._start(moment)
        # The start counts as an arrival, so that a stall within the first block shows too.
        # A bar line does not, because a stall before it only makes it later.
        if not self._last and not (moment and moment.bar is not None):
            self._gaps.note_arrival(max(self.result.began_at, time.monotonic()), 0)
        if not self._metering:
            self._context.spawn(self._keep_asking)

    async def end(self, moment: Moment | None) -> None:
        self._ending = True
        within = ANSWER_SECONDS + (max(moment.at - time.monotonic(), 0) if moment else 0)
        try:
            self.report = await self._page.ask(
                CallPage(EndCapture(self._id, moment, self.bars), within), within + 1
            )
        except Refusal as refusal:
            self.interrupt(str(refusal) if self._metering else "The page was away when the recording ended.")
        self._ended_at = time.monotonic()
        await self._drain()
        if self.report and self._writer and self._last:
            # The request may have come too late to stop it on the very sample.
            surplus = self._last.frame + self._last.frames - self.report.until
            if moment and 0 < surplus <= self._writer.frames:
                await trio.to_thread.run_sync(self._writer.resize, self._writer.frames - surplus)
            self.result.seconds = self._writer.frames / self._writer.layout.rate

    async def settle(self) -> None:
        length = self.result.seconds
        # Only a later look at the audio clock tells whether the last blocks were delayed or it has stalled.
        for _ in range(CLOCK_READINGS):
            if self.report and self._gaps.stalls_after(length - DROPOUT_DELAY_SECONDS):
                await self._read_clock()
        await trio.sleep(max(self._ended_at + DROPOUT_DELAY_SECONDS - time.monotonic(), 0))
        self.result.gaps = self.known_gaps()

    def known_gaps(self) -> list[Json]:
        holes = [(gap["at_seconds"], gap["seconds"], gap.get("cause")) for gap in self.result.gaps]
        others = [
            gap
            for gap in self._gaps.within(self.result.seconds)
            if not any(
                at - NEAR_SECONDS <= gap.position
                and gap.position + gap.seconds <= at + seconds + NEAR_SECONDS
                for at, seconds, _ in holes
            )
        ]
        known = CaptureResult()
        for gap in sorted([*holes, *others], key=lambda gap: gap[0]):
            known.note_gap(*gap)
        return known.gaps

    async def close(self) -> None:
        self._cleanup.close()
        if self._written is not None and not self.report:
            self._page.tell(CallPage(EndCapture(self._id, None, None)))
        await self._drain()
        if self._writer:
            with suppress(OSError):
                await trio.to_thread.run_sync(self._writer.close)

    async def _drain(self) -> None:
        self._ending = True
        self._post.close()
        if self._written is not None:
            await self._written.wait()

    async def _start(self, moment: Moment | None) -> None:
        await self._page.ask(CallPage(StartCapture(self._id, moment, self._metering)))

    async def _read_clock(self) -> None:
        """An empty capture ends at the audio clock's present frame."""
        assert self._last
        empty = secrets.token_hex(8)
        with suppress(Refusal), trio.CancelScope(shield=True):
            await self._page.ask(CallPage(StartCapture(empty, None, tracks=False)))
            until = (await self._page.ask(CallPage(EndCapture(empty, None, None)))).until
            since_last = (until - self._last.frame - self._last.frames) / self._last.rate
            self._gaps.note_arrival(time.monotonic(), self._last_position + since_last)

    async def _keep_asking(self) -> None:
        heard_at = self.result.began_at
        while not self._ending:
            last = self._last
            await trio.sleep(ASK_AGAIN_SECONDS)
            if self._last is not last:
                heard_at = time.monotonic()
            elif time.monotonic() > heard_at + LONGEST_GAP_SECONDS:
                self.interrupt("The page was away for more than a minute.")
            elif not self._ending and time.monotonic() > heard_at:
                with suppress(Refusal):
                    await self._start(None)

    def _hear(self, block: CapturedBlock) -> None:
        if block.id == self._id:
            # A block that is dropped here shows as a gap, unless the capture is over.
            with suppress(trio.WouldBlock, trio.ClosedResourceError):
                self._post.send_nowait((block, time.monotonic()))

    async def _write_blocks(self, written: trio.Event) -> None:
        try:
            async for block, arrived_at in self._blocks:
                await trio.to_thread.run_sync(self._write, block)
                self._last_position = self.result.seconds
                self._gaps.note_arrival(arrived_at, self._last_position)
        except OSError as error:
            self.interrupt(f"{self.path} could not be written: {error.strerror}.")
        except Refusal as refusal:
            self.interrupt(str(refusal))
        finally:
            written.set()

    def _write(self, block: CapturedBlock) -> None:
        if not self._writer:
            self._writer = WavWriter(self.path, Layout(block.rate, 2, 24))
            self.result.sample_rate = block.rate
        writer, last = self._writer, self._last
        if block.rate != writer.layout.rate:
            raise Refusal("The page came back at another sample rate.")
        frame = writer.frames
        if last and block.frame != last.frame + last.frames:
            lost = min(max(block.at - last.at - last.frames / last.rate, 0), 2 * LONGEST_GAP_SECONDS)
            self.result.note_gap(frame / block.rate, lost)
            frame += math.floor(lost * block.rate)
        # Pattern code runs in the frame that sends the blocks, and must not be able to fill the disk.
        if frame / block.rate > 1.01 * (time.monotonic() - self.result.began_at) + LONGEST_GAP_SECONDS:
            raise Refusal("The page sent more sound than it can have played.")
        if block.payload:
            writer.write(block.payload[: block.frames * writer.layout.frame_bytes], frame)
        if writer.frames != frame + block.frames:
            writer.resize(frame + block.frames)
        self._last, self.result.seconds = block, writer.frames / block.rate

"""Where the piece stands, going by what the page reports: what plays, for how long, and what went wrong."""

import math
import time

from backline.actors.page.messages import Dropout, Fault, Metered, PageAway, Playback
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json, News, Refusal

from .history import History
from .messages import PieceState, TookOver


class Standing:
    def __init__(self, context: Context, history: History, version: int | None) -> None:
        self._context = context
        self._history = history
        self.version = version  # plays, or played last
        self.playback: Playback | None = None  # None while there is no page to ask
        self.error: Json | None = None
        self._page_open = False
        self._metered = Metered(0, 0)
        self._heard: tuple[int, float] | None = None  # a version, and since when its time is uncounted
        context.listen(Fault, self._fault)
        context.listen(Metered, self._meter)
        context.listen(
            Dropout, lambda lost: context.publish(News("dropout", "The sound dropped out.", vars(lost)))
        )

    @property
    def head(self) -> int | None:
        """The version that edits start from."""
        return (self.playback and self.playback.waiting and self.playback.waiting.version) or self.version

    @property
    def has_music(self) -> bool:
        return bool(self.playback and self.playback.has_music)

    def state(self) -> PieceState:
        playback, peak = self.playback, self._metered.peak
        audio = "no_page" if not playback else "running" if playback.audio == "running" else "needs_click"
        return PieceState(
            started=self._page_open,
            playing=self._heard is not None,
            version=self.version,
            waiting=vars(playback.waiting) if playback and playback.waiting else None,
            audio=audio,
            error=self.error,
            peak_db=round(20 * math.log10(peak), 1) if self._heard and peak > 0 else None,
            late_events=self._metered.late_events,
        )

    def set_playback(self, playback: Playback) -> None:
        self.playback, self._page_open = playback, True
        self.version = playback.version or self.version
        self._hear(playback.version if playback.audio == "running" else None)

    def page_away(self, away: PageAway) -> None:
        self.playback, self._page_open = None, away.reloading
        self._hear(None)

    async def count_played(self) -> None:
        if self._heard:
            (version, since), now = self._heard, time.monotonic()
            self._heard = (version, now)
            await self._add_played(version, now - since)

    def _hear(self, version: int | None) -> None:
        if version == (self._heard and self._heard[0]):
            return
        if self._heard:
            self._context.spawn(self._add_played, self._heard[0], time.monotonic() - self._heard[1])
        self._heard = None if version is None else (version, time.monotonic())
        if version:
            self._context.publish(TookOver(version))

    async def _add_played(self, version: int, seconds: float) -> None:
        try:
            await self._history.add_played(version, seconds)
        except Refusal as refusal:
            self._context.log.warning("playing time not stored", reason=str(refusal))

    def _meter(self, metered: Metered) -> None:
        self._metered = metered

    def _fault(self, fault: Fault) -> None:
        self.error = {"version": fault.version, **fault.problem.as_json()}
        outcome = (
            "failed while playing. The last good version plays again, if there was one"
            if fault.fatal
            else "plays on, but some events do not sound"
        )
        self._context.publish(News("late_error", f"Version {fault.version} {outcome}.", self.error))

"""What plays, and what ought to: the daemon's side of it, as a state machine that touches nothing outside.

The page reports what it plays. This adds what outlasts a page: whether there should be music, and which
version that is. Each method takes in one thing that happened, and returns the events that follow from it.
"""

from collections.abc import Callable
from typing import Literal

from backline.actors.page.protocol import Fault, Playback, Waiting
from backline.actors.runtime.messages import Event, Json, News

from .messages import MusicStopped, TookOver

Phase = Literal[
    "stopped",  # there should be no music
    "playing",  # a page has the music, though it may still wait for its bar or for a click
    "reloading",  # the page is bringing the music back by itself
    "needs_page",  # the page that had the music has gone
    "needs_music",  # a page is there, and has yet to be given the music
]


class PlaybackState:
    def __init__(self, version: int | None, wanted: bool, is_stale: Callable[[int], bool]) -> None:
        """`is_stale` says whether a stop has come since an epoch."""
        self.version = version  # plays, or played last
        self.report: Playback | None = None  # None while there is no page to ask
        self.error: Json | None = None
        self.put_off: Waiting | None = None  # it waited in a page that has gone, and keeps its bar
        self._wanted = wanted and version is not None
        self._is_stale = is_stale
        self._is_reloading = False

    @property
    def phase(self) -> Phase:
        if not self._wanted:
            return "stopped"
        if self.report:
            return "playing" if self.report.has_music else "needs_music"
        return "reloading" if self._is_reloading else "needs_page"

    @property
    def has_page(self) -> bool:
        return self.report is not None or self._is_reloading

    @property
    def heard(self) -> int | None:
        """The version that leaves the output. After a stop that is so until the page confirms."""
        return self.report.version if self.report and self.report.audio == "running" else None

    @property
    def waiting(self) -> Waiting | None:
        return (self.put_off or (self.report.waiting if self.report else None)) if self._wanted else None

    @property
    def head(self) -> int | None:
        """The version that edits start from."""
        return (self.waiting and self.waiting.version) or self.version

    def page_joined(self, report: Playback) -> list[Event]:
        """A new page that is silent is no reason to stay silent."""
        if report.has_music:
            self.put_off = None
        return self._take_in(report)

    def page_reported(self, report: Playback) -> list[Event]:
        """A page that had the music, and has none now, has given up on it."""
        had_music = self.phase in ("playing", "reloading")
        if self._is_reloading:  # the page has chosen for itself what comes back
            self.put_off = None
        events = self._take_in(report)
        return events + (self.stop(by_person=False) if had_music and not report.has_music else [])

    def page_left(self, is_reloading: bool) -> list[Event]:
        if self.heard:
            self.put_off = self.waiting
        elif not self.put_off:
            self.version = self.head
        self.report, self._is_reloading = None, is_reloading
        return []

    def stop(self, by_person: bool) -> list[Event]:
        was_wanted, self._wanted, self.put_off = self._wanted, False, None
        news = [News("stopped", "The person stopped the music.")] if by_person else []
        return [MusicStopped(by_person), *news] if was_wanted else []

    def lose_music(self, reason: str) -> list[Event]:
        if not self._wanted:
            return []
        self.error = {"message": reason}
        return [News("music_lost", reason), *self.stop(by_person=False)]

    def fault(self, fault: Fault) -> list[Event]:
        self.error = {"version": fault.version, **fault.problem.as_json()}
        outcome = (
            "failed while playing. The last good version plays again, if there was one"
            if fault.fatal
            else "plays on, but some events do not sound"
        )
        return [News("late_error", f"Version {fault.version} {outcome}.", self.error)]

    def _take_in(self, report: Playback) -> list[Event]:
        before = self.heard
        self.report, self._is_reloading = report, False
        self.version = report.version or self.version
        # A report that crossed a stop on its way must not bring the music back.
        self._wanted |= report.has_music and not self._is_stale(report.epoch)
        return [TookOver(self.heard)] if self.heard and self.heard != before and self._wanted else []

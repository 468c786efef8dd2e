"""News of what goes wrong while a piece plays: cues that cannot be sent, and notes that are dropped."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import trio

from backline.actors.outputs.messages import Objection
from backline.actors.runtime.messages import News, Refusal

from .child.wire import Cause, Dropped
from .encode.vetting import choices_in

MOST_PROBLEMS_A_CHANGE = 10
# A problem that came up this shortly before a change is still known after it, as the old piece plays on.
RECENT_SECONDS = 10.0
# Drops are counted for a moment before they are reported. If they go on, they are reported less often.
GATHER_SECONDS, REPEAT_SECONDS = 1.0, 30.0
MOST_TRACKS_NAMED = 10
CAUSES: dict[Cause, str] = {
    "late": "they were over 250 ms late, because the computer stalled or the port was being opened",
    "crowded": "the port cannot carry so many. Play fewer, or for a software synth raise "
    "bytes_per_second under [midi] in config.toml",
}


class CueProblems:
    """Reports each problem once, and not at all if the reply to the change has named it."""

    def __init__(self, publish: Callable[[News], None]) -> None:
        self._publish = publish
        self._last_seen: dict[tuple[str, str], float] = {}  # by track and message
        self._reported = 0

    def begin_change(self, in_reply: Iterable[Objection]) -> None:
        now = trio.current_time()
        self._last_seen = {key: at for key, at in self._last_seen.items() if at > now - RECENT_SECONDS}
        self._last_seen |= {(each.track, each.message): now for each in in_reply}
        self._reported = 0

    def add(self, track: str, error: Refusal) -> None:
        key = (track, str(error))
        if key not in self._last_seen:
            if self._reported >= MOST_PROBLEMS_A_CHANGE:
                return
            self._reported += 1
            text = f"Track {track} cannot sound in full: {error} {choices_in(error) or ''}"
            self._publish(News("midi", text.strip()))
        self._last_seen[key] = trio.current_time()


@dataclass
class Tally:
    since: float
    notes: int = 0
    others: int = 0
    tracks: set[str] = field(default_factory=set)
    bars: set[int] = field(default_factory=set)


class DroppedNotes:
    def __init__(self, publish: Callable[[News], None]) -> None:
        self._publish = publish
        self._tallies: dict[tuple[str, Cause], Tally] = {}  # by port and cause
        self._reported_at: dict[tuple[str, Cause], float] = {}

    def add(self, port: str, dropped: Dropped, count: int) -> None:
        tally = self._tallies.setdefault((port, dropped.cause), Tally(trio.current_time()))
        if dropped.is_note:
            tally.notes += count
        else:
            tally.others += count
        tally.tracks.add(dropped.track)
        tally.bars.add(dropped.bar)

    def report_due(self) -> None:
        now = trio.current_time()
        for key, tally in list(self._tallies.items()):
            if now >= max(
                tally.since + GATHER_SECONDS, self._reported_at.get(key, -math.inf) + REPEAT_SECONDS
            ):
                self._reported_at[key] = now
                self._publish(self._news(*key, self._tallies.pop(key)))

    @staticmethod
    def _news(port: str, cause: Cause, tally: Tally) -> News:
        tracks, first, last = sorted(tally.tracks), min(tally.bars), max(tally.bars)
        named = tracks[:MOST_TRACKS_NAMED]
        which = ", ".join(named) + (f" and {len(tracks) - len(named)} more" if tracks != named else "")
        bars = f"bar {first}" if first == last else f"bars {first} to {last}"
        others = f", with {tally.others} other messages" if tally.others else ""
        counted = "1 MIDI note was" if tally.notes == 1 else f"{tally.notes} MIDI notes were"
        text = f"{counted} dropped on {port}{others}, from {which} in {bars}: {CAUSES[cause]}."
        return News(
            "midi", text, {"count": tally.notes, "tracks": named, "bars": [first, last], "cause": cause}
        )

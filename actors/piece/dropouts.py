"""The sound that the page has lost since the music began."""

from dataclasses import dataclass

from backline.actors.page.protocol import Dropout
from backline.actors.runtime.messages import Event, Json, News

LATEST_SHOWN = 5
# Reports this close together are one dropout. While it lasts, it is news again this often.
JOINING_SECONDS, REMINDER_SECONDS = 1.5, 15.0
CAUSES = {
    "overload": "The audio could not keep up: the piece is too heavy, or the machine was busy. "
    "Fewer or shorter reverbs, and fewer voices, cost less.",
    "late_events": "The page was held up, so some events were overdue and did not sound.",
}


@dataclass
class Stretch:
    first: Dropout
    seconds: float
    until: float
    told_at: float


class Dropouts:
    def __init__(self) -> None:
        self._latest: list[Stretch] = []
        self._count = 0
        self._seconds = 0.0

    def add(self, dropout: Dropout) -> list[Event]:
        self._seconds += dropout.seconds
        until, stretch = dropout.at + dropout.seconds, self._latest[-1] if self._latest else None
        if stretch and dropout.at < stretch.until + JOINING_SECONDS:
            stretch.seconds, stretch.until = stretch.seconds + dropout.seconds, max(stretch.until, until)
            if dropout.at < stretch.told_at + REMINDER_SECONDS:
                return []
            stretch.told_at, what = dropout.at, "The sound is still dropping out"
        else:
            stretch, what = Stretch(dropout, dropout.seconds, until, dropout.at), "The sound dropped out"
            self._latest = [*self._latest[1 - LATEST_SHOWN :], stretch]
            self._count += 1
        shed = " Ringing tails were cut to catch up." if dropout.shed else ""
        return [News("dropout", f"{what}. {CAUSES[dropout.cause]}{shed}", described(stretch))]

    def summary(self, now: float) -> Json | None:
        if not self._count:
            return None
        latest = [
            described(each) | {"seconds_ago": round(max(now - each.until, 0), 1)} for each in self._latest
        ]
        return {"count": self._count, "seconds": round(self._seconds, 3), "latest": latest}


def described(stretch: Stretch) -> Json:
    bar = {} if stretch.first.bar is None else {"bar": round(stretch.first.bar, 2)}
    return bar | {"seconds": round(stretch.seconds, 3), "cause": stretch.first.cause}

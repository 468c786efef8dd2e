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
    bar: float | None
    cause: str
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
        if stretch and stretch.cause == dropout.cause and dropout.at < stretch.until + JOINING_SECONDS:
            stretch.seconds, stretch.until = stretch.seconds + dropout.seconds, max(stretch.until, until)
            if dropout.at < stretch.told_at + REMINDER_SECONDS:
                return []
            stretch.told_at, what = dropout.at, "The sound is still dropping out"
        else:
            stretch = self._begin(Stretch(dropout.bar, dropout.cause, dropout.seconds, until, dropout.at))
            what = "The sound dropped out"
        shed = " Ringing tails were cut to catch up." if dropout.shed else ""
        return [News("dropout", f"{what}. {CAUSES[dropout.cause]}{shed}", described(stretch))]

    def add_lost_page(self, since: float, until: float) -> None:
        """The silence while a page or its stage was replaced, which has had news of its own."""
        self._seconds += until - since
        self._begin(Stretch(None, "page_lost", until - since, until, since))

    def summary(self, now: float) -> Json | None:
        if not self._count:
            return None
        latest = [
            described(each) | {"seconds_ago": round(max(now - each.until, 0), 1)} for each in self._latest
        ]
        return {"count": self._count, "seconds": round(self._seconds, 3), "latest": latest}

    def _begin(self, stretch: Stretch) -> Stretch:
        self._latest = [*self._latest[1 - LATEST_SHOWN :], stretch]
        self._count += 1
        return stretch


def described(stretch: Stretch) -> Json:
    bar = {} if stretch.bar is None else {"bar": round(stretch.bar, 2)}
    return bar | {"seconds": round(stretch.seconds, 3), "cause": stretch.cause}

"""Where a show stands. It is stored whole, so a daemon that dies leaves it consistent."""

from pydantic import BaseModel, ConfigDict, Field

from backline.actors.page.protocol import SetListView
from backline.actors.show.messages import ShowPiece

PLAYED_KEPT = 5000
PLAYED_SHOWN = 50
AMENDED_KEPT = 1000


class Played(BaseModel):
    title: str
    version: int
    time: float


class Pending(BaseModel):
    """A version that is accepted and not heard yet. With no title it is an edit of the piece that plays."""

    title: str | None
    bars: int  # how long it is left alone before the queue goes on
    bar: float = 0
    queued: int | None = None  # its id, if it came from the queue


class Queued(BaseModel):
    id: int
    piece: ShowPiece
    announced: bool = False

    def pending(self) -> Pending:
        return Pending(title=self.piece.title, bars=self.piece.bars, queued=self.id)


class ShowState(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    running: bool = False
    title: str | None = None
    host: str | None = None
    ended_by_person: bool = False
    # The epoch in which the music below was asked for. Any later stop drops it.
    epoch: int = 0
    # True once the show has music. Silence then means that the page is away, so the queue must wait.
    on_air: bool = False
    now: Played | None = None
    played: list[Played] = []
    pending: dict[int, Pending] = Field(default={}, alias="coming")
    # For each version that was made by amending another, the first of its line, which it stands for.
    amended: dict[int, int] = {}
    queue: list[Queued] = []
    queued_ever: int = 0
    # How many bars the playing piece was given, and the bar at which they end.
    slot_bars: int = 0
    slot_end: float = 0

    def fall_silent(self) -> None:
        self.on_air, self.now, self.pending, self.queue = False, None, {}, []
        self.slot_bars, self.slot_end = 0, 0

    def unqueue(self, queued: int | None) -> None:
        self.queue = [each for each in self.queue if each.id != queued]

    def amend(self, before: int, after: int) -> None:
        self.amended = dict([*self.amended.items(), (after, self.original(before))][-AMENDED_KEPT:])

    def original(self, version: int) -> int:
        """The number under which a version is pending, and which gives its place among the pieces."""
        return self.amended.get(version, version)

    def hear(self, version: int, time: float) -> None:
        original = self.original(version)
        if pending := self.pending.get(original):
            self.pending = {number: each for number, each in self.pending.items() if number > original}
        self.on_air = True
        if pending and pending.title is not None:
            begun = Played(title=pending.title, version=version, time=time)
            self.played = [*self.played[1 - PLAYED_KEPT :], begun]
            self.slot_bars, self.slot_end = pending.bars, pending.bar + pending.bars
            self.unqueue(pending.queued)
        elif pending and pending.bars and pending.bar + pending.bars > self.slot_end:
            self.slot_bars, self.slot_end = pending.bars, pending.bar + pending.bars
        piece = self.piece_of(version)
        self.now = piece and piece.model_copy(update={"version": version})

    def piece_of(self, version: int) -> Played | None:
        """A version belongs to the piece that had last begun when it was made."""
        made = self.original(version)
        return next((each for each in reversed(self.played) if self.original(each.version) <= made), None)

    def shown(self) -> SetListView:
        played = self.played[-PLAYED_SHOWN:]
        return {
            "running": self.running,
            "title": self.title,
            "now": {"title": self.now.title, "version": self.now.version} if self.now else None,
            "played": [{"title": each.title, "version": each.version, "time": each.time} for each in played],
            "queued": [{"title": each.piece.title, "bars": each.piece.bars} for each in self.queue],
        }

"""What the show and the requests keep for the next daemon."""

from pydantic import BaseModel

from backline.actors.runtime.store import Slot, Store

from .setlist.state import ShowState


class LimitRecord(BaseModel):
    # True from the start of a show until the person ends it, which may be long after its music stopped.
    in_force: bool = False
    # The clients that have run the show or have been given its requests.
    readers: set[str] = set()
    # Clients that were connected beside all the readers, and so cannot be a reader under a new id.
    bystanders: set[str] = set()


class AnsweringChange(BaseModel):
    """A change that names a request in `answering`. It is kept until the request has its outcome."""

    versions: list[int]  # its own, and those of the edits that were made on top of it while it waited
    client: str
    epoch: int
    heard: int | None = None  # the one of `versions` that took over
    fate: str | None = None  # or what befell it first, such as "was replaced"

    @property
    def is_decided(self) -> bool:
        return bool(self.heard or self.fate)


STATE = Slot("show.state", ShowState, ShowState())
LIMITS = Slot("show.limits", LimitRecord, LimitRecord())
REQUESTS_OPEN = Slot("show.requests_open", bool, False)
ANSWERING: Slot[dict[int, AnsweringChange]] = Slot("show.answering", dict[int, AnsweringChange], {})
ON_SCREEN: Slot[set[int]] = Slot("show.on_screen", set[int], set())
LAST_CHANGER: Slot[str | None] = Slot("show.last_changer", str | None, None)
WAKING: Slot[list[str]] = Slot("show.waking", list[str], [])


def must_wake(store: Store) -> bool:
    """While limits are in force the show must be up, since only a woken actor hears the person's stop."""
    return store.get(STATE).running or store.get(LIMITS).in_force


def must_wake_requests(store: Store) -> bool:
    return store.get(REQUESTS_OPEN) or bool(store.get(ANSWERING))

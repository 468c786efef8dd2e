"""What the page actor keeps for the next daemon."""

from pydantic import BaseModel

from backline.actors.runtime.store import Slot, Store

from .protocol import Volume


class StoredAddress(BaseModel):
    token: str
    wanted_port: int
    ports: tuple[int, int, int]


ADDRESS = Slot[StoredAddress | None]("page.address", StoredAddress | None, None)
IS_OPEN = Slot("page.open", bool, False)
HAS_MUSIC = Slot("page.has_music", bool, False)
VOLUME = Slot("page.volume", Volume, Volume())
# The process id and start time of the visible browser that Backline started.
WINDOW = Slot[tuple[int, float] | None]("page.window", tuple[int, float] | None, None)


def must_wake(store: Store) -> bool:
    """A page from before may still be playing. It needs something to reconnect to, and to hear a stop."""
    return store.get(ADDRESS) is not None

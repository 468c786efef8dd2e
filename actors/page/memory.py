"""What the page actor keeps for the next daemon."""

from backline.actors.runtime.store import Store


def must_wake(store: Store) -> bool:
    """A page from before may still be playing. It needs something to reconnect to, and to hear a stop."""
    return bool(store.recall("page.address"))

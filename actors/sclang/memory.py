"""What the sclang actor keeps for the next daemon."""

from backline.actors.runtime.store import Store

from .messages import HOSTS, MEMORY_KEY


def must_wake(store: Store) -> bool:
    return any(store.recall(MEMORY_KEY.format(kind=kind), [None])[0] for kind in HOSTS)

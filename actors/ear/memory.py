"""What the ear keeps for the next daemon."""

from backline.actors.runtime.store import Store

from .messages import RECORDINGS_KEY


def must_wake(store: Store) -> bool:
    return bool(store.recall(RECORDINGS_KEY))

"""What the show keeps for the next daemon."""

from backline.actors.runtime.store import Store

from .messages import REQUESTS_OPEN, STATE


def must_wake(store: Store) -> bool:
    return bool(store.recall(STATE, {}).get("running") or store.recall(REQUESTS_OPEN))

"""What the MIDI actor keeps for the next daemon."""

from backline.actors.runtime.store import Store

from .messages import UNRELEASED


def must_wake(store: Store) -> bool:
    return bool(store.recall(UNRELEASED))

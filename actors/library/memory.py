"""What the library keeps for the next daemon, besides its journal."""

from backline.actors.runtime.store import Slot, Store

# Whether Backline has started Lexicon's player since it last saw it paused by a stop.
SOUNDING = Slot("library.sounding", bool, False)


def token_slot(base_url: str) -> Slot[str | None]:
    """The token that the Lexicon at this address gave when Backline paired with it."""
    return Slot(f"library.token {base_url}", str | None, None)


def must_wake(store: Store) -> bool:
    """Lexicon plays on without a daemon, and a stop reaches only the actors that are awake."""
    return store.get(SOUNDING)

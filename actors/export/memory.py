"""What the exporter keeps for the next daemon."""

from pathlib import Path

from backline.actors.runtime.store import Slot, Store

# The folder of the export under way, so that it can be deleted after a crash.
DRAFTS = Slot[Path | None]("export.drafts", Path | None, None)


def must_wake(store: Store) -> bool:
    return store.get(DRAFTS) is not None

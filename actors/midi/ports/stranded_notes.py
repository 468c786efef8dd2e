"""The notes played on each port since it was last known to be silent, kept for the next daemon.

A port's process ends its notes when the daemon dies, and the daemon ends those of a process that dies.
This is for when both go at once.
"""

from collections.abc import Iterable
from contextlib import suppress

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.store import Store

from ..messages import UNRELEASED


class StrandedNotes:
    def __init__(self, context: Context, store: Store) -> None:
        self._context = context
        self._store = store
        stored = store.recall(UNRELEASED, {})
        self.by_port = {port: {(channel, note) for channel, note in notes} for port, notes in stored.items()}

    def add(self, port: str, notes: Iterable[tuple[int, int]]) -> None:
        """A piece soon has played all its notes, so this rarely writes."""
        if new := set(notes) - self.by_port.get(port, set()):
            self.by_port.setdefault(port, set()).update(new)
            self._context.spawn(self.save)

    def forget(self, port: str) -> None:
        if self.by_port.pop(port, None):
            self._context.spawn(self.save)

    async def save(self) -> None:
        with suppress(Refusal):  # the store tries again once the disk has room
            await self._store.remember(
                UNRELEASED, {port: sorted(notes) for port, notes in self.by_port.items()}
            )

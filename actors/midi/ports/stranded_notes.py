"""Keeping what may be sounding for the next run of the MIDI actor, which may be in the next daemon.

A port's process ends its notes when the daemon dies, and the daemon ends those of a process that dies.
This is for when both go at once, or the port is away.
"""

from collections.abc import Iterable

from backline.actors.runtime.store import Store

from ..memory import STARTED_PORTS, UNRELEASED_NOTES
from .port_state import PortState
from .sounding import Sounding


class StrandedNotes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def load(self) -> dict[str, Sounding]:
        """By the name of the port."""
        notes, started = self._store.get(UNRELEASED_NOTES), self._store.get(STARTED_PORTS)
        return {name: Sounding(notes.get(name, ()), name in started) for name in [*notes, *started]}

    def save(self, states: Iterable[PortState]) -> None:
        by_port = [(each.port.name, each.sounding) for each in states]
        notes: dict[str, list[tuple[int, int]]] = {}
        for name, sounding in by_port:
            if sounding.notes_played:
                notes[name] = sorted({*notes.get(name, ()), *sounding.notes_played})
        self._store.set_soon(UNRELEASED_NOTES, notes)
        self._store.set_soon(STARTED_PORTS, [name for name, sounding in by_port if sounding.was_started])

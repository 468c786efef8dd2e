"""The event bus. Publishing never waits, so a slow listener cannot stall a device."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import structlog

from .messages import Display, Event

SomeEvent = TypeVar("SomeEvent", bound=Event)
log = structlog.get_logger()


class Events:
    def __init__(self) -> None:
        self._listeners: defaultdict[type[Event], list[Callable[[Any], object]]] = defaultdict(list)
        self._retained: dict[type[Event], Any] = {}
        self.displayed: dict[str, Display] = {}

    def latest(self, kind: type[SomeEvent]) -> SomeEvent | None:
        """For a type that is `retained`."""
        return self._retained.get(kind)

    def publish(self, event: Event) -> None:
        if event.retained:
            self._retained[type(event)] = event
        if isinstance(event, Display):
            self.displayed[event.topic] = event
        for listener in tuple(self._listeners[type(event)]):
            try:
                listener(event)
            except Exception:
                # The publisher is not to blame, and the other listeners are still owed the event.
                log.exception("listener failed", event_type=type(event).__name__)

    @contextmanager
    def listening(self, kind: type[SomeEvent], listener: Callable[[SomeEvent], object]) -> Iterator[None]:
        """Calls `listener` inside `publish`. For work that waits, it can `tell` its own actor."""
        self._listeners[kind].append(listener)
        try:
            yield
        finally:
            self._listeners[kind].remove(listener)

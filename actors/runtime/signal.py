"""Waiting for something to change."""

from collections.abc import Callable

import trio


class Signal:
    """Whoever changes a thing calls `fire`, and whoever waits for it looks again."""

    def __init__(self) -> None:
        self._next = trio.Event()

    def fire(self) -> None:
        self._next.set()
        self._next = trio.Event()

    @property
    def next(self) -> trio.Event:
        """Set at the next change. Take it before looking at the thing, and no change can be missed."""
        return self._next

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._next.wait()

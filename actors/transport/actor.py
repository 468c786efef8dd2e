"""Keeps the beat for the whole rig: the page's while there is one, and its own while there is not."""

from dataclasses import replace

import trio

from backline.actors.runtime.actor import Actor, Context, handles
from backline.actors.runtime.awake import stay_awake
from backline.actors.runtime.messages import Hush

from .messages import Anchor, Clock, Follow, GetClock, Leader, PageLost


class Transport(Actor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._clock = Clock()
        self._followed: str | None = None
        self._awake = trio.CancelScope()

    @handles
    async def get_clock(self, message: GetClock) -> Clock:
        return self._clock

    @handles
    async def anchor(self, message: Anchor) -> None:
        if message.epoch >= self._clock.epoch:
            self._set(Clock(message.tempo, self._followed or "page", message.epoch, message.generation))

    @handles
    async def page_lost(self, message: PageLost) -> None:
        self._set(replace(self._clock, source="own"))

    @handles
    async def follow(self, message: Follow) -> None:
        self._followed = message.source if message.tempo else None
        self.context.publish(Leader(message.tempo))

    @handles
    async def hush(self, message: Hush) -> None:
        self._set(replace(self._clock, tempo=None, epoch=max(message.epoch, self._clock.epoch)))

    def _set(self, clock: Clock) -> None:
        if clock.tempo and not self._clock.tempo:
            self._awake = trio.CancelScope()
            self.context.spawn(self._stay_awake, self._awake)
        elif not clock.tempo:
            self._awake.cancel()
        self._clock = clock
        self.context.publish(clock)

    async def _stay_awake(self, scope: trio.CancelScope) -> None:
        with scope:
            await stay_awake(self.context)

"""Passing the transport's clock to the instruments that are listed with `"clock": true`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from backline.actors.formats.tempo_map import TempoMap
from backline.actors.transport.messages import Clock

from ..definitions.instruments import Instruments
from .discovery import Discovery
from .output_actor import SendClock
from .port import Ambiguous, Port
from .routing import Router


def sent_early(clock: Clock, latency: float) -> Clock:
    if clock.tempo is None:
        return clock
    segments = tuple(replace(each, at=each.at - latency) for each in clock.tempo.segments)
    return replace(clock, tempo=TempoMap(segments))


@dataclass(frozen=True)
class ClockOutputs:
    instruments: Instruments
    discovery: Discovery
    router: Router
    switched_off: Collection[str]

    def latencies(self) -> dict[Port, float]:
        """The ports that are to get clock, each with its instrument's latency."""
        ports: dict[Port, float] = {}
        for each in self.instruments.listed:
            if each.entry.clock is True and each.id not in self.switched_off:
                with suppress(Ambiguous):
                    if port := self.router.port_of(each.entry.port):
                        ports.setdefault(port, each.latency)
        return ports

    async def open(self) -> None:
        if any(each.entry.clock is True for each in self.instruments.listed):
            self.discovery.start()
        for port in self.latencies():
            await self.router.open(port)

    def send(self, clock: Clock) -> None:
        latencies = self.latencies()
        for state in self.router.states:
            wanted = clock.tempo and state.is_present and state.port in latencies
            own = sent_early(clock, latencies[state.port]) if wanted else Clock()
            if own != state.clock:
                state.clock = own
                state.ref.tell(SendClock(own))

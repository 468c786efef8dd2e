"""Which name leads to which instrument and port, and the actors of the outputs in use."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import News, Refusal
from backline.actors.runtime.policy import Policy

from .discovery import Discovery
from .fields import shown
from .instruments import Instrument, Instruments
from .outlet import Outlet
from .output import Output
from .ports import Ambiguous, Port, default_port, find_port, steady_name
from .unreleased import Unreleased

# A port that code named directly is forgotten, with its sounds, after being away for this long.
FORGET_SECONDS = 600


class Unknown(Refusal):
    """The name fits no instrument and no port."""


@dataclass(frozen=True)
class Route:
    instrument: Instrument
    port: Port | None  # None while it is unplugged


class Patchbay:
    def __init__(
        self,
        context: Context,
        instruments: Instruments,
        discovery: Discovery,
        unreleased: Unreleased,
        bytes_per_second: int,
    ) -> None:
        self.outlets: list[Outlet] = []
        # The port that each name in use led to. It stays so, even if a second fitting port is plugged in.
        self.bound: dict[str, Outlet] = {}
        self.epoch = 0
        self._context = context
        self._instruments = instruments
        self._discovery = discovery
        self._unreleased = unreleased
        self._bytes_per_second = bytes_per_second
        self._adding_or_removing = trio.Lock()

    def port_of(self, name: str) -> Port | None:
        outlet = self.bound.get(name)
        if outlet and outlet.is_present:
            return outlet.port
        others = {each.entry.port for each in self._instruments.listed} | (
            outlet.neighbours if outlet else set()
        )
        return find_port(name, self._discovery.outputs, others if outlet or name != steady_name(name) else ())

    def listed_on(self, port: Port) -> list[Instrument]:
        found = []
        for instrument in self._instruments.listed:
            with suppress(Ambiguous):
                if self.port_of(instrument.entry.port) == port:
                    found.append(instrument)
        return found

    def route(self, target: str | None) -> Route:
        listed = self._instruments.listed
        if target is None and len(listed) > 1:
            raise Ambiguous("There are several instruments. Name one.", valid=[each.id for each in listed])
        if instrument := (self._instruments.find(target) if target is not None else next(iter(listed), None)):
            return Route(instrument, self.port_of(instrument.entry.port))
        port = default_port(self._discovery.outputs) if target is None else self.port_of(target)
        if port:
            # By whatever name it is reached, an instrument keeps its rules, its latency and its switch.
            on_port = self.listed_on(port)
            name = self._discovery.lasting_name(port)
            return Route(on_port[0] if len(on_port) == 1 else self._instruments.unlisted(name), port)
        if target in self.bound:
            return Route(self._instruments.unlisted(self.bound[target].port.steady_name), None)
        names = [each.id for each in listed] + [each.name for each in self._discovery.outputs]
        reason = (
            "There is no MIDI port."
            if target is None
            else f"There is no MIDI instrument or port {shown(target)}."
        )
        raise Unknown(f"{reason} {self._instruments.error or ''}".strip(), valid=names)

    def instrument(self, name: str) -> Instrument:
        return self._instruments.find(name) or self.route(name).instrument

    def outlet_on(self, port: Port | None) -> Outlet | None:
        return next((each for each in self.outlets if each.is_present and each.port == port), None)

    async def open(self, port: Port, *names: str | None) -> Outlet:
        """The port's outlet, whose actor is up or on its way. `names` led to it."""
        if not (outlet := self.outlet_on(port)):
            async with self._adding_or_removing:
                outlet = self.outlet_on(port) or await self._add(port)
        self.bound |= {name: outlet for name in names if name and not self._instruments.find(name)}
        self.bound |= {each.entry.port: outlet for each in outlet.instruments}
        outlet.ref.wake()
        return outlet

    async def _add(self, port: Port) -> Outlet:
        supervisor = self._context.supervisor
        name = next(
            name
            for name in (
                f"midi:{port.steady_name}",
                f"midi:{port.name}",
                f"midi:{port.name} {time.time_ns()}",
            )
            if name not in supervisor
        )
        began = trio.Event()

        def make(context: Context) -> Output:
            began.set()
            return Output(context, outlet, self._unreleased, self._bytes_per_second)

        ref = supervisor.add(name, make, Policy(absent_retry=math.inf))
        outlet: Outlet = Outlet(ref, port, self.listed_on(port), epoch=self.epoch)
        outlet.neighbours = {each.name for each in self._discovery.outputs if each != port}
        for channel, note in self._unreleased.by_port.get(port.name, ()):
            outlet.note_ends[channel, note] = time.monotonic()
            outlet.channels_used.add(channel)
        self.outlets.append(outlet)
        ref.wake()
        # Until then, what it is told would be dropped.
        await began.wait()
        return outlet

    async def release_stranded(self) -> None:
        """Opens the ports on which the last daemon may have left notes, which ends them."""
        if names := set(self._unreleased.by_port):
            try:
                await self._discovery.refresh()
            except Refusal:
                return  # they stay noted, for whenever their port is opened
            for port in self._discovery.outputs:
                if port.name in names:
                    names.remove(port.name)
                    await self.open(port)
            for name in names:
                self._unreleased.forget(name)

    def rescan(self) -> None:
        """Brings each outlet in line with the ports and the instruments that there are now."""
        ports = self._discovery.outputs
        for outlet in self.outlets:
            if outlet.is_present and outlet.port not in ports:
                outlet.is_present, outlet.absent_since = False, time.monotonic()
                self._context.publish(News("midi", f"{outlet.port.steady_name} was unplugged."))
        for outlet in self.outlets:
            if not outlet.is_present and (port := self._returned(outlet)):
                outlet.port, outlet.is_present, outlet.absent_since = port, True, math.inf
                self._context.publish(News("midi", f"{port.steady_name} is back, and gets its sounds again."))
        for outlet in self.outlets:
            if outlet.is_present:
                outlet.neighbours = {each.name for each in ports if each != outlet.port}
                outlet.instruments = self.listed_on(outlet.port)
        self.wake_waiting()

    def _returned(self, outlet: Outlet) -> Port | None:
        fitting = [
            port
            for port in self._discovery.outputs
            if port.steady_name == outlet.port.steady_name
            and port.name not in outlet.neighbours
            and not self.outlet_on(port)
        ]
        return outlet.port if outlet.port in fitting else fitting[0] if len(fitting) == 1 else None

    def wake_waiting(self) -> None:
        for outlet in self.outlets:
            if outlet.is_present and outlet.ref.status.state == "waiting":
                outlet.ref.wake()

    async def forget_absent(self) -> None:
        wanted = {self.bound.get(each.entry.port) for each in self._instruments.listed}
        for outlet in list(self.outlets):
            if outlet not in wanted and outlet.absent_since < time.monotonic() - FORGET_SECONDS:
                self.bound = {name: each for name, each in self.bound.items() if each is not outlet}
                async with self._adding_or_removing:
                    await self._context.supervisor.remove(outlet.ref.name)
                    self.outlets.remove(outlet)

    async def close(self) -> None:
        # Shielded, since the next run could not add an actor whose name is still taken.
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                for outlet in self.outlets:
                    nursery.start_soon(self._context.supervisor.remove, outlet.ref.name)
            await self._unreleased.save()

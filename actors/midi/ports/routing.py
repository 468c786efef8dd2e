"""Which name leads to which instrument and port, and the actors of the outputs in use."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import News, Refusal
from backline.actors.runtime.policy import Policy

from ..definitions.fields import shown
from ..definitions.instruments import Instrument, Instruments
from .discovery import Discovery
from .output_actor import OutputActor
from .port import Ambiguous, Port, default_port, find_port, steady_name
from .port_state import PortState
from .stranded_notes import StrandedNotes

# A port that code named directly is forgotten, with its sounds, after being away for this long.
FORGET_SECONDS = 600


class UnknownTarget(Refusal):
    """The name fits no instrument and no port."""


@dataclass(frozen=True)
class Route:
    instrument: Instrument
    port: Port | None  # None while it is unplugged


class Router:
    def __init__(
        self,
        context: Context,
        instruments: Instruments,
        discovery: Discovery,
        stranded: StrandedNotes,
        bytes_per_second: int,
    ) -> None:
        self.states: list[PortState] = []
        # The port that each name in use led to. It stays so, even if a second fitting port is plugged in.
        self.bound: dict[str, PortState] = {}
        self.epoch = 0
        self._context = context
        self._instruments = instruments
        self._discovery = discovery
        self._stranded = stranded
        self._bytes_per_second = bytes_per_second
        self._adding_or_removing = trio.Lock()

    def port_of(self, name: str) -> Port | None:
        state = self.bound.get(name)
        if state and state.is_present:
            return state.port
        others = {each.entry.port for each in self._instruments.listed} | (
            state.neighbours if state else set()
        )
        return find_port(name, self._discovery.outputs, others if state or name != steady_name(name) else ())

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
        raise UnknownTarget(f"{reason} {self._instruments.error or ''}".strip(), valid=names)

    def instrument(self, name: str) -> Instrument:
        return self._instruments.find(name) or self.route(name).instrument

    def state_of(self, port: Port | None) -> PortState | None:
        return next((each for each in self.states if each.is_present and each.port == port), None)

    async def open(self, port: Port, *names: str | None) -> PortState:
        """The port's outlet, whose actor is up or on its way. `names` led to it."""
        if not (state := self.state_of(port)):
            async with self._adding_or_removing:
                state = self.state_of(port) or await self._add(port)
        self.bound |= {name: state for name in names if name and not self._instruments.find(name)}
        self.bound |= {each.entry.port: state for each in state.instruments}
        state.ref.wake()
        return state

    async def _add(self, port: Port) -> PortState:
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

        def make(context: Context) -> OutputActor:
            began.set()
            return OutputActor(context, state, self._stranded, self._bytes_per_second)

        ref = supervisor.add(name, make, Policy(absent_retry=math.inf))
        state: PortState = PortState(ref, port, self.listed_on(port), epoch=self.epoch)
        state.neighbours = {each.name for each in self._discovery.outputs if each != port}
        for channel, note in self._stranded.by_port.get(port.name, ()):
            state.note_ends[channel, note] = time.monotonic()
            state.channels_used.add(channel)
        self.states.append(state)
        ref.wake()
        # Until then, what it is told would be dropped.
        await began.wait()
        return state

    async def release_stranded(self) -> None:
        """Opens the ports on which the last daemon may have left notes, which ends them."""
        if names := set(self._stranded.by_port):
            try:
                await self._discovery.refresh()
            except Refusal:
                return  # they stay noted, for whenever their port is opened
            for port in self._discovery.outputs:
                if port.name in names:
                    names.remove(port.name)
                    await self.open(port)
            for name in names:
                self._stranded.forget(name)

    def rescan(self) -> None:
        """Brings each outlet in line with the ports and the instruments that there are now."""
        ports = self._discovery.outputs
        for state in self.states:
            if state.is_present and state.port not in ports:
                state.is_present, state.absent_since = False, time.monotonic()
                self._context.publish(News("midi", f"{state.port.steady_name} was unplugged."))
        for state in self.states:
            if not state.is_present and (port := self._returned(state)):
                state.port, state.is_present, state.absent_since = port, True, math.inf
                self._context.publish(News("midi", f"{port.steady_name} is back, and gets its sounds again."))
        for state in self.states:
            if state.is_present:
                state.neighbours = {each.name for each in ports if each != state.port}
                state.instruments = self.listed_on(state.port)
        self.wake_waiting()

    def _returned(self, state: PortState) -> Port | None:
        fitting = [
            port
            for port in self._discovery.outputs
            if port.steady_name == state.port.steady_name
            and port.name not in state.neighbours
            and not self.state_of(port)
        ]
        return state.port if state.port in fitting else fitting[0] if len(fitting) == 1 else None

    def wake_waiting(self) -> None:
        for state in self.states:
            if state.is_present and state.ref.status.state == "waiting":
                state.ref.wake()

    async def forget_absent(self) -> None:
        wanted = {self.bound.get(each.entry.port) for each in self._instruments.listed}
        for state in list(self.states):
            if state not in wanted and state.absent_since < time.monotonic() - FORGET_SECONDS:
                self.bound = {name: each for name, each in self.bound.items() if each is not state}
                async with self._adding_or_removing:
                    await self._context.supervisor.remove(state.ref.name)
                    self.states.remove(state)

    async def close(self) -> None:
        # Shielded, since the next run could not add an actor whose name is still taken.
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                for state in self.states:
                    nursery.start_soon(self._context.supervisor.remove, state.ref.name)
            await self._stranded.save()

"""The actor of one input port."""

from collections.abc import Callable
from dataclasses import dataclass

from backline.actors.runtime.actor import Actor, Context, handles
from backline.actors.runtime.messages import DeviceAbsent, Event, Json, Message

from ..link import Link
from ..ports.port import Port


@dataclass(frozen=True)
class MidiReceived(Event):
    actor: str
    at: float
    message: list[int]


@dataclass(frozen=True)
class Listen(Message[None]):
    """Answered once the port is open."""


class InputActor(Actor):
    def __init__(self, context: Context, locate: Callable[[], Port | None]) -> None:
        super().__init__(context)
        self._locate = locate

    async def start(self) -> None:
        if not (port := self._locate()):
            raise DeviceAbsent("The input is unplugged.")
        link = await Link.open(
            self.context, "receive", port.api, port.name, subject=port.steady_name, on_report=self._take_in
        )
        self.context.spawn(link.run)
        await link.ready.wait()

    @handles
    async def listen(self, message: Listen) -> None:
        pass

    def _take_in(self, report: Json) -> None:
        if report.get("message"):
            self.context.publish(MidiReceived(self.context.ref.name, report["at"], report["message"]))

"""The actor of one input port."""

from collections.abc import Callable
from dataclasses import dataclass

from backline.actors.runtime.actor import Actor, Context, handles
from backline.actors.runtime.messages import DeviceAbsent, Event, Json, Message
from backline.actors.runtime.worker import REAL_TIME, Worker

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
        worker = await Worker.open(
            self.context,
            "backline.actors.midi.child.receive",
            port.api,
            port.name,
            subject=port.steady_name,
            on_notice=self._hear,
            patience=REAL_TIME,
        )
        self.context.set_pid(worker.pid)
        self.context.spawn(worker.watch)
        await worker.ready()

    @handles
    async def listen(self, message: Listen) -> None:
        pass

    def _hear(self, notice: Json) -> None:
        self.context.publish(MidiReceived(self.context.ref.name, notice["at"], notice["message"]))

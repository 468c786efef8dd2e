"""The system's ports, kept up to date by one child, which starts when it is first needed."""

from collections.abc import Callable

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import DeviceAbsent, Json, Refusal

from ..link import Link
from .port import Port

ANSWER_SECONDS = 10.0
RETRY_SECONDS = 0.5


class Discovery:
    def __init__(self, context: Context, api: str, on_change: Callable[[], None]) -> None:
        self.outputs: list[Port] = []
        self.inputs: list[Port] = []
        self.systems: list[str] = []
        self.has_looked = False
        self._context = context
        self._api = api
        self._on_change = on_change
        self._link: Link | None = None
        self._is_started = False

    def start(self) -> None:
        if not self._is_started:
            self._is_started = True
            self._context.spawn(self._keep_watching)

    async def refresh(self) -> None:
        """Returns with lists that are no older than the call."""
        self.start()
        with trio.move_on_after(ANSWER_SECONDS):
            while not (self._link and await self._link.ask("list", within=1)):  # noqa: ASYNC110
                await trio.sleep(0.005)
            return
        raise Refusal("The system did not list its MIDI ports. If JACK is in use, it may be frozen.")

    def lasting_name(self, port: Port) -> str:
        """Without its number, unless only that tells it from a twin."""
        twins = {each for each in self.outputs + self.inputs if each.steady_name == port.steady_name}
        return port.name if len(twins) > 1 else port.steady_name

    async def _keep_watching(self) -> None:
        while True:
            self._link = await Link.open(
                self._context, "scan", self._api, subject="MIDI discovery", on_report=self._take_in
            )
            try:
                await self._link.run()
            except Refusal as reason:
                self._link = None
                # The child ends with a JACK server, and only a new process can join the next one.
                if not isinstance(reason, DeviceAbsent):
                    self._context.log.warning("discovery restarts", reason=str(reason))
                    await trio.sleep(RETRY_SECONDS)

    def _take_in(self, report: Json) -> None:
        if (found := report.get("ports")) is not None:
            self.systems = list(found)
            self.outputs = [Port(api, name) for api in found for name in found[api]["outputs"]]
            self.inputs = [Port(api, name) for api in found for name in found[api]["inputs"]]
            self.has_looked = True
            self._on_change()

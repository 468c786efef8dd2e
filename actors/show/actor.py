"""The show actor: requests from the page, and who gets them."""

from collections.abc import Callable

from backline.actors.runtime.actor import Actor, Context, handles_aside
from backline.actors.runtime.messages import Json
from backline.actors.runtime.store import Store

from .delivery import Delivery
from .messages import Answer, Dismiss, Submit, TakeRequests


class Show(Actor):
    def __init__(self, context: Context, store: Store, is_here: Callable[[str], bool]) -> None:
        super().__init__(context)
        self._delivery = Delivery(context, store, lambda: (), is_here)
        self._requests = self._delivery.requests

    async def start(self) -> None:
        await self._requests.load()

    @handles_aside
    async def submit(self, message: Submit) -> int:
        return (await self._requests.add(message.text, message.pointed)).id

    @handles_aside
    async def dismiss(self, message: Dismiss) -> None:
        await self._requests.close(message.id, "dismissed")

    @handles_aside
    async def answer(self, message: Answer) -> Json:
        request = await self._requests.close(message.id, "answered", answer=message.message)
        return {"id": request.id, "state": request.state}

    @handles_aside
    async def take_requests(self, message: TakeRequests) -> Json:
        return self._delivery.take(message.client, message.with_open)

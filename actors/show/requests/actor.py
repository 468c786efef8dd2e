"""The requests actor: stores what people ask for in the page, and gets it to a client."""

from collections.abc import Callable
from contextlib import suppress

import trio

from backline.actors.piece.messages import Accepted
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import Json, News, Refusal
from backline.actors.runtime.store import Store
from backline.actors.show.messages import (
    AnswerRequest,
    AwaitRequests,
    CollectRequests,
    DismissRequest,
    ExpireRequests,
    MarkApplied,
    MentionRequests,
    SetWaking,
    SubmitRequest,
    WatchRequests,
)

from .delivery import Delivery
from .store import RequestStore

EXPIRY_CHECK_SECONDS = 30


class Requests(Actor):
    """`connected` gives the ids of the models that are connected now."""

    def __init__(self, context: Context, store: Store, connected: Callable[[], set[str]]) -> None:
        super().__init__(context)
        self._requests = RequestStore(store)
        self._delivery = Delivery(context, store, self._requests, connected)
        context.listen(Accepted, self._accepted)

    async def start(self) -> None:
        await self._requests.load()
        self._delivery.changed()
        self.context.spawn(self._expire_regularly)

    @handles
    async def submit(self, message: SubmitRequest) -> int:
        request = await self._requests.add(message.text, message.pointed)
        self._delivery.changed()
        return request.id

    @handles
    async def dismiss(self, message: DismissRequest) -> None:
        await self._requests.close(message.id, "dismissed")
        self._delivery.changed()

    @handles
    async def answer(self, message: AnswerRequest) -> Json:
        request = await self._requests.close(message.id, "answered", answer=message.message)
        self._delivery.changed()
        if request.outcome == "dismissed":
            raise Refusal(f"The person dismissed request {request.id}, so the answer is not shown.")
        return {"id": request.id, "state": request.state}

    @handles
    async def mark_applied(self, message: MarkApplied) -> None:
        await self._requests.close(message.id, "applied", message.version)
        self._delivery.changed()

    @handles
    async def expire(self, message: ExpireRequests) -> None:
        await self._requests.expire()
        self._delivery.changed()

    @handles
    async def collect(self, message: CollectRequests) -> Json:
        return await self._delivery.collect(message.client, message.with_open)

    @handles
    async def mention(self, message: MentionRequests) -> list[Json]:
        return await self._delivery.mention(message.client)

    @handles
    async def set_waking(self, message: SetWaking) -> None:
        await self._delivery.set_waking(message.client, message.on)

    @handles_aside
    async def await_requests(self, message: AwaitRequests) -> None:
        await self._delivery.wait_until_due(message.client, message.seconds)

    @handles_aside
    async def watch(self, message: WatchRequests) -> Json:
        return await self._delivery.watch(message.after, message.client, message.seconds)

    def _accepted(self, accepted: Accepted) -> None:
        change = accepted.change
        if change.origin == "client":
            self._delivery.note_changer(change.client)
        if change.answering is not None:
            applied = MarkApplied(change.answering, accepted.changed.version)
            self.context.spawn(self._apply, applied, change.client)

    async def _apply(self, applied: MarkApplied, client: str) -> None:
        try:
            await self.context.ref.ask(applied)
        except Refusal as refusal:
            text = f"Version {applied.version} closed no request. {refusal}"
            self.context.publish(News("request_not_closed", text, refusal.details, to=client))

    async def _expire_regularly(self) -> None:
        while True:
            await trio.sleep(EXPIRY_CHECK_SECONDS)
            with suppress(Refusal):  # with a full disk they expire later
                await self.context.ref.ask(ExpireRequests())

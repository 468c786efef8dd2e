"""The requests actor: stores what people ask for in the page, and gets it to a client."""

from collections.abc import Callable
from contextlib import suppress

import trio

from backline.actors.piece.messages import Accepted
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store
from backline.actors.show.messages import (
    AnswerRequest,
    AwaitRequests,
    CollectRequests,
    DismissRequest,
    ExpireRequests,
    MentionRequests,
    SettleRequest,
    SetWaking,
    ShowBegan,
    ShowEnded,
    SubmitRequest,
    WatchRequests,
)

from .applying import Applying
from .delivery import Delivery
from .store import RequestStore

EXPIRY_CHECK_SECONDS = 30


class Requests(Actor):
    """`connected` gives the ids of the models that are connected now."""

    def __init__(
        self, context: Context, store: Store, connected: Callable[[], set[str]], *, piece: Ref
    ) -> None:
        super().__init__(context)
        self._requests = RequestStore(store)
        self._delivery = Delivery(context, store, self._requests, connected)
        self._applying = Applying(context, self._requests, piece, self._delivery.changed)
        context.listen(Accepted, self._accepted)
        # Guests may ask before the first piece, so what is still open stays up when a show begins.
        context.listen(ShowBegan, lambda _: self._clear_screen(keep_unmet=True))
        context.listen(ShowEnded, lambda _: self._clear_screen(keep_unmet=False))
        if not self.resuming:
            self._requests.clear_screen()

    async def start(self) -> None:
        await self._requests.load()
        self._delivery.changed()
        self.context.spawn(self._expire_regularly)
        self.context.spawn(self._applying.run)

    @handles
    async def submit(self, message: SubmitRequest) -> int:
        request = await self._requests.add(message.text, message.pointed, message.from_guest)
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
        return {"id": request.id, "state": self._requests.shown(request)["state"]}

    @handles
    async def settle(self, message: SettleRequest) -> None:
        changes = self._requests.changes
        if not (change := changes.get(message.id)) or not change.is_decided:
            return  # a later change answers it now
        try:
            if change.heard:
                await self._requests.close(message.id, "applied", change.heard)
            else:
                reason = f"Version {change.versions[-1]} answered it, but {change.fate} before it was heard."
                if request := await self._requests.reopen(message.id, reason):
                    self._delivery.hand_back(request, change.client)
        finally:
            if changes.get(message.id) is change:
                del changes[message.id]
            self._requests.save_changes()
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
        if accepted.change.origin == "client":
            self._delivery.note_changer(accepted.change.client)

    def _clear_screen(self, keep_unmet: bool) -> None:
        self._requests.clear_screen(keep_unmet)
        self._delivery.changed()

    async def _expire_regularly(self) -> None:
        while True:
            await trio.sleep(EXPIRY_CHECK_SECONDS)
            with suppress(Refusal):  # with a full disk they expire later
                await self.context.ref.ask(ExpireRequests())

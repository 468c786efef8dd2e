"""Which client gets a request, and how. Every way to a client also puts it under the show's limits."""

from collections.abc import Callable

import trio

from backline.actors.page.protocol import REQUESTS
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import ClientLeft, Json, News, Push
from backline.actors.runtime.paging import REPLY_CHARACTERS, page_of, size
from backline.actors.runtime.signal import Signal
from backline.actors.runtime.store import Store
from backline.actors.show.limits import ShowLimits
from backline.actors.show.memory import LAST_CHANGER, WAKING
from backline.actors.show.messages import HostChanged, RequestsGiven

from .quoting import QUOTED, as_line, quoted
from .store import PageRequest, RequestStore

WAKING_KEPT = 50
# One reply may hold both collected requests and news of more, so the two share its room.
NEWS_ROOM = REPLY_CHARACTERS // 4
COLLECTING_ROOM = REPLY_CHARACTERS - NEWS_ROOM


class Delivery:
    def __init__(
        self, context: Context, store: Store, requests: RequestStore, connected: Callable[[], set[str]]
    ) -> None:
        self._context = context
        self._events = context.supervisor.events
        self._store = store
        self._requests = requests
        self._connected = connected
        self._limits = ShowLimits(store, connected)
        self._waking = store.get(WAKING)
        self._pushed: set[tuple[str, int]] = set()
        self._changed = Signal()
        context.listen(ClientLeft, self._client_left)
        context.listen(HostChanged, lambda _: self.changed())

    async def collect(self, client: str, with_open: bool) -> Json:
        earlier = [each for each in self._requests.open if each.holder == client and each.collected]
        reply = await self._give(client, self._due(client), COLLECTING_ROOM, collected=True)
        if with_open and earlier:
            reply["still_open"] = [each.id for each in earlier]
        if with_open and self._addressee not in (client, None):
            reply["note"] = (
                "New requests go to another client, which runs the show or last changed the music."
            )
        return reply

    async def mention(self, client: str) -> list[Json]:
        if not (fresh := [each for each in self._due(client) if not each.holder]):
            return []
        given = await self._give(client, fresh, NEWS_ROOM, collected=False)
        return [{"kind": "requests", "text": "Requests have come from the page.", **given}]

    async def wait_until_due(self, client: str, seconds: float) -> None:
        with trio.move_on_after(seconds):
            await self._changed.until(lambda: self._due(client))

    async def set_waking(self, client: str, on: bool) -> None:
        self._waking = [each for each in self._waking[-WAKING_KEPT:] if each != client] + [client] * on
        self.changed()
        await self._store.set(WAKING, self._waking)

    async def watch(self, after: int | None, client: str | None, seconds: float) -> Json:
        def unseen() -> list[PageRequest]:
            if client:
                due = self._due(client) if self._client_to_wake == client else []
                return [each for each in due if each.id > (after or 0)]
            if after is None:
                return self._requests.open
            return [each for each in self._requests.known.values() if each.id > after]

        def is_off() -> bool:
            return client is not None and client not in self._waking

        with trio.move_on_after(seconds):
            await self._changed.until(lambda: is_off() or unseen())
        found = unseen()
        if client and found:
            self._limits.add_reader(client)
        seen = [each.id for each in found] if client else self._requests.known
        return {"lines": [*map(as_line, found)], "latest": max([after or 0, *seen]), "off": is_off()}

    def hand_back(self, request: PageRequest, client: str) -> None:
        """To the client whose change came to nothing. It is not woken, since the cause may be a stop."""
        request.holder, request.collected = client if client in self._connected() else None, False
        text = (
            f"Request {request.id} is open again. {request.reopened} "
            "If the music is stopped, leave it so unless the person asks."
        )
        self._context.publish(News("request_reopened", text, {"id": request.id}, to=client))

    def note_changer(self, client: str) -> None:
        self._store.set_soon(LAST_CHANGER, client)
        self.changed()

    def changed(self) -> None:
        """Call it when the requests change, or the client that they go to."""
        self._changed.fire()
        shown = [self._requests.shown(each) for each in reversed(self._requests.known.values())]
        if shown != REQUESTS.latest(self._events):
            self._context.publish(REQUESTS.show(shown))
        if client := self._client_to_wake:
            self._push(client)

    @property
    def _host(self) -> HostChanged:
        return self._events.latest(HostChanged) or HostChanged(None)

    def _is_here(self, client: str | None) -> bool:
        return client in self._connected() or (self._host.returning and client == self._host.client)

    @property
    def _addressee(self) -> str | None:
        """None leaves the requests to the first client that asks."""
        return next(filter(self._is_here, (self._host.client, self._store.get(LAST_CHANGER))), None)

    @property
    def _client_to_wake(self) -> str | None:
        addressee = self._addressee
        return next(
            (each for each in self._waking if addressee in (each, None) and self._is_here(each)), None
        )

    def _due(self, client: str) -> list[PageRequest]:
        holders = (client, None) if self._addressee in (client, None) else (client,)
        return [each for each in self._requests.open if each.holder in holders and not each.collected]

    def _push(self, client: str) -> None:
        """A push may be dropped unseen, so the request keeps waiting until a reply carries it."""
        fresh = [each for each in self._requests.open if not each.holder and not each.reopened]
        waiting = {(client, each.id): each for each in fresh}
        for key, request in waiting.items():
            if key not in self._pushed:
                self._limits.add_reader(client)
                self._context.publish(Push(client, as_line(request), {"request_id": str(request.id)}))
        self._pushed = set(waiting)

    async def _give(self, client: str, due: list[PageRequest], room: int, collected: bool) -> Json:
        if not (given := page_of(due, room=room, cost=lambda each: size(quoted(each))).content):
            return {"requests": []}
        for request in given:
            request.holder, request.collected = client, collected
        self._limits.add_reader(client)
        self._context.publish(RequestsGiven(client))
        self.changed()
        await self._store.settled()  # so that the next daemon also knows who has read them
        more = {"more": len(due) - len(given)} if len(due) > len(given) else {}
        return {"quoted": QUOTED, "requests": [*map(quoted, given)], **more}

    def _client_left(self, left: ClientLeft) -> None:
        for request in self._requests.known.values():
            if request.holder == left.client:
                request.holder, request.collected = None, False
        self.changed()

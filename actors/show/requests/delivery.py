"""Which client gets a request, and by what way."""

from collections.abc import Callable, Sequence

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import ClientLeft, Display, Json, Push
from backline.actors.runtime.store import Store

from .quoting import QUOTED, REPLY_CHARACTERS, as_line, fitting, quoted
from .store import PageRequest, RequestStore

WAKING = "show.waking"
WAKING_KEPT = 50


class Delivery:
    """`preferred` gives the clients that have a claim on requests, in order; `is_here`, who is connected."""

    def __init__(
        self,
        context: Context,
        store: Store,
        preferred: Callable[[], Sequence[str | None]],
        is_here: Callable[[str], bool],
    ) -> None:
        self._context = context
        self._store = store
        self._preferred = preferred
        self._is_here = is_here
        self._waking: list[str] = store.recall(WAKING, [])
        self._pushed: set[tuple[str, int]] = set()
        self._change = trio.Event()
        self.requests = RequestStore(store, self.changed)
        context.listen(ClientLeft, self._client_left)

    @property
    def addressee(self) -> str | None:
        """None leaves the requests to the first who asks."""
        return next((each for each in self._preferred() if each and self._is_here(each)), None)

    def due(self, client: str) -> list[PageRequest]:
        holders = (client, None) if self.addressee in (client, None) else (client,)
        return [each for each in self.requests.open if each.holder in holders and not each.handed_over]

    def collect(self, client: str, with_open: bool) -> Json:
        earlier = [each for each in self.requests.open if each.holder == client and each.handed_over]
        reply = self._give(client, self.due(client), REPLY_CHARACTERS, handed_over=True)
        if with_open and earlier:
            reply["still_open"] = [each.id for each in earlier]
        if with_open and self.addressee not in (client, None):
            reply["note"] = (
                "New requests go to another client, which runs the show or last changed the music."
            )
        return reply

    def mention(self, client: str) -> list[Json]:
        if not (fresh := [each for each in self.due(client) if not each.holder]):
            return []
        given = self._give(client, fresh, REPLY_CHARACTERS // 4, handed_over=False)
        return [{"kind": "requests", "text": "Requests have come from the page.", **given}]

    async def set_waking(self, client: str, on: bool) -> None:
        self._waking = [each for each in self._waking[-WAKING_KEPT:] if each != client] + [client] * on
        self.changed()
        await self._store.remember(WAKING, self._waking)

    async def watch(self, after: int | None, client: str | None, seconds: float) -> Json:
        def unseen() -> list[PageRequest]:
            if client:
                mine = self.due(client) if self._woken == client else []
                return [each for each in mine if each.id > (after or 0)]
            if after is None:
                return self.requests.open
            return [each for each in self.requests.known.values() if each.id > after]

        def is_off() -> bool:
            return client is not None and client not in self._waking

        await self.until(lambda: is_off() or bool(unseen()), seconds)
        found = unseen()
        seen = [each.id for each in found] if client else self.requests.known
        return {"lines": [*map(as_line, found)], "latest": max([after or 0, *seen]), "off": is_off()}

    async def until(self, condition: Callable[[], bool], seconds: float) -> None:
        with trio.move_on_after(seconds):
            while not condition():
                await self._change.wait()

    def changed(self) -> None:
        """Call it when the requests change, or who has a claim on them."""
        self._change.set()
        self._change = trio.Event()
        shown = Display("requests", [each.shown() for each in reversed(self.requests.known.values())])
        if shown != self._context.supervisor.events.displayed.get("requests"):
            self._context.publish(shown)
        if client := self._woken:
            # A push may be dropped unseen, so the request keeps waiting until a reply carries it.
            waiting = {(client, each.id): each for each in self.requests.open if not each.holder}
            for key, request in waiting.items():
                if key not in self._pushed:
                    self._context.publish(Push(client, as_line(request), {"request_id": str(request.id)}))
            self._pushed = set(waiting)

    @property
    def _woken(self) -> str | None:
        addressee = self.addressee
        return next(
            (each for each in self._waking if addressee in (each, None) and self._is_here(each)), None
        )

    def _give(self, client: str, due: list[PageRequest], room: int, handed_over: bool) -> Json:
        if not (given := fitting(due, room)):
            return {"requests": []}
        for request in given:
            request.holder, request.handed_over = client, handed_over
        self.changed()
        more = {"more": len(due) - len(given)} if len(due) > len(given) else {}
        return {"quoted": QUOTED, "requests": [*map(quoted, given)], **more}

    def _client_left(self, left: ClientLeft) -> None:
        for request in self.requests.open:
            if request.holder == left.client:
                request.holder, request.handed_over = None, False
        self.changed()

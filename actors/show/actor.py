"""The show actor: who runs the show, its set list and queue, and the requests from the page."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import trio

from backline.actors.page.messages import PageJoined
from backline.actors.piece.messages import Accepted, Change, GetState, MusicStopped, NewCode, Timing
from backline.actors.runtime.actor import Actor, Context, handles_aside
from backline.actors.runtime.messages import Hush, Json, News, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store

from .messages import (
    AnswerRequest,
    AwaitRequests,
    CollectRequests,
    DismissRequest,
    GetSetList,
    MentionRequests,
    PlayPattern,
    QueuePieces,
    SetWaking,
    StartShow,
    SubmitRequest,
    WatchRequests,
)
from .requests.delivery import Delivery
from .setlist.queue import Queue
from .setlist.state import PLAYED_SHOWN, Pending
from .setlist.tracker import SetList

LAST_CHANGER = "show.last_changer"
# After a restart the show stays with its client for this long, while that client reconnects.
RETURN_SECONDS = 10
EXPIRY_CHECK_SECONDS = 30
INTERLUDE_BARS = 16  # for a piece that is put before the queue, with no length of its own


class Show(Actor):
    """`is_here` says whether a client is a model that is connected."""

    def __init__(
        self,
        context: Context,
        store: Store,
        is_here: Callable[[str], bool],
        *,
        piece: Ref,
        transport: Ref,
        speech: Ref,
    ) -> None:
        super().__init__(context)
        self._store = store
        self._piece = piece
        self._is_here: Callable[[str | None], bool] = lambda client: bool(
            client and (client == self._returning or is_here(client))
        )
        self._delivery = Delivery(
            context, store, lambda: (self._set_list.state.host, self._last_changer), self._is_here
        )
        self._requests = self._delivery.requests
        self._set_list: SetList = SetList(context, store, piece, self._delivery.changed)
        self._queue = Queue(context, self._set_list, piece, transport, speech)
        self._last_changer: str | None = store.recall(LAST_CHANGER)
        self._returning = self._set_list.state.host if self.resuming else None
        # While the person's stop stands: the clients that `wait` has told of it.
        self._told_of_stop: set[str] | None = set() if self._set_list.state.ended_by_person else None
        if not self.resuming:
            self._set_list.end(by_person=False)

    async def start(self) -> None:
        self.context.listen(Accepted, self._accepted)
        self.context.listen(MusicStopped, self._music_stopped)
        self.context.listen(PageJoined, self._page_joined)
        await self._requests.load()
        self._set_list.changed()
        self.context.spawn(self._queue.run)
        self.context.spawn(self._maintain)

    async def close(self) -> None:
        await self._set_list.save_if_possible()

    @handles_aside
    async def hush(self, message: Hush) -> None:
        self._stop(message.by_person)

    @handles_aside
    async def start_show(self, message: StartShow) -> None:
        self._told_of_stop = None
        self._set_list.begin(message.client if self._is_here(message.client) else None, message.title)
        await self._set_list.save()

    @handles_aside
    async def play_pattern(self, message: PlayPattern) -> Json:
        self._refuse_after_stop()
        playing = (await self._piece.ask(GetState())).playing
        when = Timing(1, fade_bars=message.fade_bars if playing else 0)
        change = Change(
            NewCode(message.code),
            message.origin,
            message.client,
            message.epoch,
            when,
            message.title,
            answering=message.answering,
        )
        bars = message.bars or (INTERLUDE_BARS if self._set_list.state.queue else 1)
        changed = await self._set_list.play(change, Pending(title=message.title or "Untitled", bars=bars))
        await self._adopt_host(message.client)
        reply = changed.as_json()
        if self._set_list.state.queue:
            reply["queue_goes_on_at_bar"] = (changed.bar or 0) + bars
        return reply

    @handles_aside
    async def queue_pieces(self, message: QueuePieces) -> Json:
        self._refuse_after_stop()
        remarks = await self._queue.check(message.pieces, message.replace)
        if message.epoch < self.context.stops.epoch:
            raise Refusal("A stop came first, so nothing was queued.")
        if message.pieces and not self._set_list.state.running:
            self._set_list.begin(None, None)
        self._queue.add(message.pieces, message.replace)
        queue = self._set_list.state.queue
        reply: Json = {"queued": len(queue), "bars": sum(each.piece.bars for each in queue)}
        await self._adopt_host(message.client)
        await self._set_list.save()
        return reply | ({"problems": remarks} if remarks else {})

    @handles_aside
    async def get_set_list(self, message: GetSetList) -> Json:
        state = self._set_list.state
        end = max(len(state.played) - message.offset, 0)
        played = [
            each.model_dump() | {"time": datetime.fromtimestamp(each.time).isoformat(timespec="seconds")}
            for each in state.played[max(end - PLAYED_SHOWN, 0) : end]
        ]
        earlier = {"next_offset": message.offset + PLAYED_SHOWN} if end > PLAYED_SHOWN else {}
        return state.shown() | {"played": played, "total": len(state.played)} | earlier

    @handles_aside
    async def submit(self, message: SubmitRequest) -> int:
        return (await self._requests.add(message.text, message.pointed)).id

    @handles_aside
    async def dismiss(self, message: DismissRequest) -> None:
        await self._requests.close(message.id, "dismissed")

    @handles_aside
    async def answer(self, message: AnswerRequest) -> Json:
        request = await self._requests.close(message.id, "answered", answer=message.message)
        if request.outcome == "dismissed":
            raise Refusal(f"The person dismissed request {request.id}, so the answer is not shown.")
        return {"id": request.id, "state": request.state}

    @handles_aside
    async def collect_requests(self, message: CollectRequests) -> Json:
        taken = self._delivery.collect(message.client, with_open=not message.after_wait)
        if taken["requests"]:
            await self._adopt_host(message.client)
        if self._told_of_stop is not None and message.after_wait:
            self._told_of_stop.add(message.client)
        state = self._set_list.state
        if state.running and message.after_wait:
            taken |= {"now": state.shown()["now"], "queued": len(state.queue)}
        return taken | {"stopped_by_person": self._told_of_stop is not None}

    @handles_aside
    async def mention_requests(self, message: MentionRequests) -> list[Json]:
        if news := self._delivery.mention(message.client):
            await self._adopt_host(message.client)
        return news

    @handles_aside
    async def await_requests(self, message: AwaitRequests) -> None:
        def has_stop_to_tell() -> bool:
            return self._told_of_stop is not None and message.client not in self._told_of_stop

        await self._delivery.until(
            lambda: has_stop_to_tell() or bool(self._delivery.due(message.client)), message.seconds
        )

    @handles_aside
    async def set_waking(self, message: SetWaking) -> None:
        await self._delivery.set_waking(message.client, message.on)

    @handles_aside
    async def watch(self, message: WatchRequests) -> Json:
        return await self._delivery.watch(message.after, message.client, message.seconds)

    def _refuse_after_stop(self) -> None:
        if self._set_list.state.ended_by_person:
            raise Refusal(
                "The person stopped the show, so nothing was played. "
                "Call start_session only if they ask for another."
            )

    async def _adopt_host(self, client: str) -> None:
        """A show whose client has left passes, with its limits, to the next that plays or reads a request."""
        state = self._set_list.state
        if state.running and not self._is_here(state.host) and self._is_here(client):
            state.host = client
            self._set_list.changed()
            await self._set_list.save_if_possible()

    def _stop(self, by_person: bool) -> None:
        if by_person and self._told_of_stop is None:
            self._told_of_stop = set()
        self._set_list.end(by_person)
        self._delivery.changed()

    def _page_joined(self, joined: PageJoined) -> None:
        if joined.stopped:
            self._stop(by_person=True)

    def _music_stopped(self, stopped: MusicStopped) -> None:
        if stopped.by_person:
            self._stop(by_person=True)
        else:
            self._set_list.fall_silent()

    def _accepted(self, accepted: Accepted) -> None:
        change = accepted.change
        if accepted.changed.status != "stopped" and not self._set_list.state.ended_by_person:
            self._told_of_stop = None
        if change.origin == "client":
            self._last_changer = change.client
            self._delivery.changed()
        self.context.spawn(self._note_change, change, accepted.changed.version)

    async def _note_change(self, change: Change, version: int) -> None:
        try:
            if change.answering is not None:
                await self._requests.close(change.answering, "applied", version)
        except Refusal as refusal:
            text = f"Version {version} closed no request. {refusal}"
            self.context.publish(News("request_not_closed", text, refusal.details, to=change.client))
        with suppress(Refusal):  # it only matters to the next daemon
            await self._store.remember(LAST_CHANGER, self._last_changer)

    async def _maintain(self) -> None:
        await trio.sleep(RETURN_SECONDS)
        self._returning = None
        self._delivery.changed()
        while True:
            with suppress(Refusal):  # with a full disk they expire later
                await self._requests.expire()
            await trio.sleep(EXPIRY_CHECK_SECONDS)

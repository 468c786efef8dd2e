"""The pages that are linked. One plays; any others stand by."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio
from pydantic import ValidationError
from trio_websocket import ConnectionClosed, WebSocketRequest

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json

from .address import Address
from .link import Link, Packet, admit
from .messages import PageJoined, Playback
from .notices import Call, Hello, Notices

CallTool = Callable[[str, Json], Awaitable[object]]
# Counted in beats of our own, so that a daemon that was itself held up blames nobody.
BEAT_SECONDS = 1.0
MOST_SILENT_BEATS = 6


class Tabs:
    def __init__(
        self, context: Context, address: Address, notices: Notices, call_tool: CallTool, build: str
    ) -> None:
        self._context = context
        self._address = address
        self._notices = notices
        self._call_tool = call_tool
        self._build = build
        self.links: list[Link] = []
        self.active: Link | None = None
        self.last_lost: Link | None = None
        self.lost_at = -float("inf")
        self._joined = trio.Event()

    async def wait_for_page(self, seconds: float) -> Link | None:
        with trio.move_on_after(max(seconds, 0)):
            while not self.active:
                await self._joined.wait()
        return self.active

    async def serve(self, request: WebSocketRequest) -> None:
        with suppress(ConnectionClosed):
            if socket := await admit(request, self._address):
                await self._serve(Link(socket))

    async def _serve(self, link: Link) -> None:
        try:
            with link.scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(link.write)
                    nursery.start_soon(self._watch, link)
                    while packet := await link.receive():
                        self._hear(link, packet)
                    nursery.cancel_scope.cancel()
        except* ValidationError:
            self._context.log.warning("page dropped", reason="it sent something that is not a packet")
        finally:
            link.close()
            self._leave(link)

    async def _watch(self, link: Link) -> None:
        while link.silent_beats < MOST_SILENT_BEATS:
            link.silent_beats += 1
            link.send(id=0, method="ping", params={})
            await trio.sleep(BEAT_SECONDS)
        self._context.log.warning("page dropped", reason="it has stopped answering")
        link.scope.cancel()

    def _hear(self, link: Link, packet: Packet) -> None:
        try:
            match packet.method:
                case "time":
                    link.send(id=packet.id, result={"time": time.monotonic()})
                case "call":
                    self._context.spawn(self._call, link, packet.id, Call.model_validate(packet.params))
                case "hello":
                    self._greet(link, Hello.model_validate(packet.params))
                case "bye":
                    link.said_bye = True
                case str(method) if link is self.active:
                    self._notices.hear(method, packet.params)
        except ValidationError as error:
            self._context.log.warning(
                "bad notice from the page", method=packet.method, errors=error.error_count()
            )

    async def _call(self, link: Link, request_id: int | None, call: Call) -> None:
        link.send(id=request_id, result=await self._call_tool(call.tool, call.arguments))

    def _greet(self, link: Link, hello: Hello) -> None:
        playback = hello.playback
        if hello.build != self._build and not playback.has_music:
            link.notify("reload")  # it is from before an upgrade; one that plays is left alone
            return
        if link not in self.links:
            self.links.append(link)
            for shown in self._context.supervisor.events.displayed.values():
                link.notify("display", topic=shown.topic, data=shown.data)
        if playback.has_music and playback.epoch < self._notices.stopped_epoch:
            link.notify("stop", epoch=self._notices.stopped_epoch)
            playback = Playback(playback.audio, None, None, self._notices.stopped_epoch)
        rival = self._notices.playback
        wins = hello.claim or (not (rival and rival.has_music) and (playback.has_music or not hello.standby))
        if self.active in (None, link) or wins:
            self._activate(link, PageJoined(playback, hello.edits, hello.stopped))
        else:
            link.notify("role", active=False)

    def _activate(self, link: Link, joined: PageJoined) -> None:
        if self.active not in (None, link):
            self.active.notify("role", active=False)
            self._notices.page_away("reloading")
        self.active = link
        link.notify("role", active=True)
        self._notices.set_playback(joined.playback)
        self._context.set_running()
        self._context.publish(joined)
        self._joined.set()
        self._joined = trio.Event()

    def _leave(self, link: Link) -> None:
        if link in self.links:
            self.links.remove(link)
        if link is self.active:
            self.active, self.last_lost, self.lost_at = None, link, trio.current_time()
            self._context.set_waiting("No page is open.")
            self._notices.page_away("gone")

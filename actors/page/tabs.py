"""The pages that are linked. One plays; any others stand by."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

import trio
from pydantic import ValidationError
from trio_websocket import ConnectionClosed, WebSocketRequest

from backline.actors.runtime.actor import Context
from backline.actors.runtime.signal import Signal

from .address import Address
from .link import Link, Packet, admit
from .messages import PageJoined
from .protocol import (
    TO_DAEMON,
    AskStage,
    Bye,
    CallTool,
    GetTime,
    Hello,
    Mirror,
    Ping,
    Reload,
    Role,
    ShowTopic,
    Time,
    ToolReply,
    adapter,
)
from .relay import Relay
from .reports import Reports

ToolCaller = Callable[[CallTool], Awaitable[ToolReply]]
# Counted in beats of our own, so that a daemon that was itself held up blames nobody.
BEAT_SECONDS = 1.0
MOST_SILENT_BEATS = 6


class Tabs:
    def __init__(
        self, context: Context, address: Address, reports: Reports, call_tool: ToolCaller, build: str
    ) -> None:
        self._context = context
        self._address = address
        self._reports = reports
        self._call_tool = call_tool
        self._build = build
        self._relay = Relay()
        self.links: list[Link] = []
        self.active: Link | None = None
        self.last_lost: Link | None = None
        self.lost_at = -float("inf")
        self._joined = Signal()

    async def wait_for_page(self, seconds: float) -> Link | None:
        with trio.move_on_after(max(seconds, 0)):
            await self._joined.until(lambda: self.active)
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
            link.send(id=0, method=Ping.method, params={})
            await trio.sleep(BEAT_SECONDS)
        self._context.log.warning("page dropped", reason="it has stopped answering")
        link.scope.cancel()

    def _hear(self, link: Link, packet: Packet) -> None:
        # A page from before an upgrade speaks another protocol. What it played resumes in the new one.
        if packet.method == Hello.method and packet.params.get("build") != self._build:
            link.tell(Reload())
            self.lost_at = trio.current_time()
            return
        try:
            said = adapter(TO_DAEMON[packet.method or ""]).validate_python(packet.params)
        except (KeyError, ValidationError):
            self._context.log.warning("bad notice from the page", method=packet.method)
            return
        match said:
            case GetTime():
                link.send(id=packet.id, result=Time(time.monotonic()))
            case CallTool():
                self._context.spawn(self._call, link, packet.id, said)
            case Hello():
                self._greet(link, said)
            case Bye():
                link.said_bye = True
            case AskStage() if packet.id is None:
                self._relay.tell_stage(link, said)
            case AskStage():
                self._context.spawn(self._relay.ask_stage, link, packet.id, said)
            case Mirror() if link is self.active:
                self._relay.mirror(said)
            case _ if link is self.active:
                before = self._reports.playback
                self._reports.hear(said)
                if self._reports.playback != before:
                    self._relay.show_playback(self._reports.playback)

    async def _call(self, link: Link, request_id: int | None, call: CallTool) -> None:
        link.send(id=request_id, result=await self._call_tool(call))

    def _greet(self, link: Link, hello: Hello) -> None:
        if hello.stopped:  # the person meant the whole rig, which may have resumed meanwhile
            self._context.supervisor.begin_stop(by_person=True)
        link.is_in_own_browser = hello.own_browser
        if link not in self.links:
            self.links.append(link)
            for shown in self._context.supervisor.events.displayed.values():
                link.tell(ShowTopic(shown.topic, shown.data))
        stops, rival = self._context.stops, self._reports.playback
        epoch = stops.own_epoch(hello.playback.epoch, hello.daemon_id)
        playback = self._reports.since_last_stop(replace(hello.playback, epoch=epoch))
        wins = hello.claim or (not (rival and rival.has_music) and (playback.has_music or not hello.standby))
        is_active = self.active in (None, link) or wins
        link.tell(Role(is_active, stops.daemon_id, stops.epoch, stops.came_since(epoch)))
        if is_active:
            self._activate(link, PageJoined(playback, hello.edits))
        self._relay.regroup(self.active, self.links, self._reports.playback)

    def _activate(self, link: Link, joined: PageJoined) -> None:
        if self.active not in (None, link):
            stops = self._context.stops
            self.active.tell(Role(False, stops.daemon_id, stops.epoch, missed_stop=False))
            self._reports.page_away("reloading")
        self.active = link
        self._context.set_running()
        self._reports.page_joined(joined)
        self._joined.fire()

    def _leave(self, link: Link) -> None:
        if link in self.links:
            self.links.remove(link)
        if link is self.active:
            self.active, self.last_lost, self.lost_at = None, link, trio.current_time()
            self._context.set_waiting("No page is open.")
            self._reports.page_away("gone")
        self._relay.regroup(self.active, self.links, self._reports.playback)

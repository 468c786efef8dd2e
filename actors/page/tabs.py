"""The pages that are linked. One plays; any others stand by."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

import trio
from pydantic import ValidationError
from trio_websocket import ConnectionClosed, WebSocketRequest

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.signal import Signal

from .address import Address
from .late_stops import LateStops
from .link import Link, Packet, admit
from .messages import EditsOffered, PageJoined
from .protocol import (
    JOBS,
    TO_DAEMON,
    AskStage,
    Bye,
    CallTool,
    Claim,
    EditsStored,
    GetTime,
    Hello,
    Mirror,
    Ping,
    Playback,
    Reload,
    Role,
    ShowTopic,
    Stop,
    Time,
    ToolReply,
    UnsentEdits,
    adapter,
)
from .relay import Relay
from .reports import Reports

ToolCaller = Callable[[CallTool], Awaitable[ToolReply]]
# Counted in beats of our own, so that a daemon that was itself held up blames nobody.
BEAT_SECONDS = 1.0
MOST_SILENT_BEATS = 6
SILENCE_SECONDS = 3.0
# A tab that hangs is dropped before this, so it bounds only one that answers and does not obey.
TAKE_OVER_SECONDS = 10.0


class Tabs:
    def __init__(
        self,
        context: Context,
        address: Address,
        reports: Reports,
        late_stops: LateStops,
        call_tool: ToolCaller,
        build: str,
    ) -> None:
        self._context = context
        self._address = address
        self._reports = reports
        self._late_stops = late_stops
        self._call_tool = call_tool
        self._build = build
        self._relay = Relay()
        self.links: list[Link] = []
        self.active: Link | None = None
        self.last_lost: Link | None = None
        self.lost_at = -float("inf")
        self.changed = Signal()
        self.unstored_edits: dict[str, UnsentEdits] = {}
        self._falling_silent = 0  # how many tabs have had the music taken from them, and not yet confirmed

    async def wait_for_page(self, seconds: float) -> Link | None:
        with trio.move_on_after(max(seconds, 0)):
            await self.changed.until(lambda: self.active)
        return self.active

    async def wait_for_handover(self) -> None:
        """Returns once the tab that played before is silent, so that two never play at once."""
        await self.changed.until(lambda: not self._falling_silent)

    async def promote(self, even_if_it_needs_click: bool = True) -> None:
        """Has a standby tab take over, unless a tab plays. The newest that can sound is asked first."""
        newest_first = self.links[::-1]
        for link in sorted(newest_first, key=lambda link: link.needs_click):
            if not self.active and link in self.links and (even_if_it_needs_click or not link.needs_click):
                await self._ask_to_take_over(link)

    async def _ask_to_take_over(self, link: Link) -> None:
        link.tell(Claim())
        with trio.move_on_after(TAKE_OVER_SECONDS):
            await self.changed.until(lambda: self.active or link not in self.links)

    def confirm_edits(self, stored: EditsStored) -> None:
        if (edits := self.unstored_edits.get(stored.id)) and len(edits.codes) <= stored.codes:
            del self.unstored_edits[stored.id]
        for link in self.links:
            link.tell(stored)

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
        if isinstance(said, Playback):
            link.needs_click = said.audio == "locked"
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
        link.is_in_own_browser = hello.own_browser
        link.needs_click = hello.playback.audio == "locked"
        if link not in self.links:
            self.links.append(link)
            for shown in self._context.supervisor.events.displayed.values():
                link.tell(ShowTopic(shown.topic, shown.data))
        stops = self._context.stops
        epoch = stops.own_epoch(hello.playback.epoch, hello.daemon_id)
        playback = replace(hello.playback, epoch=epoch)
        is_active = self._wins(link, hello, self._reports.since_last_stop(playback).has_music)
        if self._late_stops.hear(hello, will_have_player=is_active or self.active is not None):
            self._context.supervisor.begin_stop(by_person=True)
        link.tell(Role(is_active, stops.daemon_id, stops.epoch, stops.came_since(epoch)))
        if hello.edits:
            self.unstored_edits |= {edits.id: edits for edits in hello.edits}
            self._context.publish(EditsOffered(hello.edits))
        if is_active:
            self._activate(link, self._reports.since_last_stop(playback))
        self._regroup()

    def _wins(self, link: Link, hello: Hello, has_music: bool) -> bool:
        """Whether the tab that greets is to be the one that plays."""
        if hello.claim or link is self.active:
            return True
        # It waits to be asked, since the tab that plays may only be slower to reconnect.
        if hello.standby or (self._reports.playback and self._reports.playback.has_music):
            return False
        jobs = JOBS.latest(self._context.supervisor.events) or ()
        is_exporting = any(job["tool"] == "export_music" and not job["result"] for job in jobs)
        return has_music or not (self.active and is_exporting)

    def _activate(self, link: Link, playback: Playback) -> None:
        if self.active and self.active is not link:
            stops = self._context.stops
            self.active.tell(Role(False, stops.daemon_id, stops.epoch, missed_stop=False))
            self._falling_silent += 1
            self._context.spawn(self._await_silence, self.active)
            self._reports.page_away("reloading")
        self.active = link
        self._context.set_running()
        self._reports.page_joined(PageJoined(playback))

    async def _await_silence(self, link: Link) -> None:
        with suppress(Refusal):
            await link.ask(Stop(self._context.stops.epoch), SILENCE_SECONDS)
        self._falling_silent -= 1
        self.changed.fire()

    def _leave(self, link: Link) -> None:
        if link not in self.links:
            return
        self.links.remove(link)
        if link is self.active:
            self.active, self.last_lost, self.lost_at = None, link, trio.current_time()
            self._context.set_waiting("No page is open.")
            self._reports.page_away("gone")
        self._regroup()

    def _regroup(self) -> None:
        self._relay.regroup(self.active, self.links, self._reports.playback)
        self.changed.fire()

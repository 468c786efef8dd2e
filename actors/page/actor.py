"""The page actor: serves the page, gets a browser to show it, and carries calls to it."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import trio
from trio_websocket import WebSocketServer

from backline.actors.outputs.registry import Outputs
from backline.actors.runtime.actor import Actor, Context, handles, handles_aside
from backline.actors.runtime.messages import Display, Hush, Json, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.store import Store
from backline.actors.transport.messages import Leader

from .address import Address
from .browser import Browser
from .link import LONGEST_PACKET, Link
from .messages import AskPage, Open, PageInfo, PageJoined, Playback, Reintroduce, Revive, SetVolume, Volume
from .notices import PLAYBACK, Notices
from .settings import PageSettings
from .site import Site
from .tabs import CallTool, Tabs

LAUNCH_SECONDS = 30.0
# How long a page takes to come back by itself, after a reload or a daemon restart.
RETURN_SECONDS = 3.0
STOP_SECONDS = {"reconnect": 0.6, "confirm": 1.2}


class Page(Actor):
    def __init__(
        self,
        context: Context,
        settings: PageSettings,
        store: Store,
        folders: Mapping[str, Path],
        *,
        samples: Ref,
        transport: Ref,
        outputs: Outputs,
        call_tool: CallTool,
    ) -> None:
        super().__init__(context)
        self._settings = settings
        self._store = store
        self._samples = samples
        self._call_tool = call_tool
        self._browser = Browser(context, settings, store, folders["run"], folders["cache"])
        self._notices = Notices(context, transport, outputs)
        self._notices.stopped_epoch = self.stops.epoch
        self._launching = trio.Lock()
        self._started = trio.Event()
        self._headless = settings.browser == "headless"
        transport.wake()

    async def start(self) -> None:
        context = self.context
        self._address = await Address.claim(self._settings.port, self._store, context.cleanup)
        site = Site(self._address, self._samples)
        self._tabs = Tabs(context, self._address, self._notices, self._call_tool, site.build)
        if self._store.recall("page.open") and not self._headless:
            self._tabs.lost_at = trio.current_time()
        context.listen(Display, self._display)
        context.listen(Leader, self._follow)
        context.listen(PageJoined, self._joined)
        context.listen(Playback, self._note_music)
        context.publish(Display("volume", self._store.recall("page.volume", asdict(Volume()))))
        context.set_waiting("No page is open.")
        context.set_pid(window.pid if (window := self._browser.window) else None)
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(self._address.link.dup()))
        server = WebSocketServer(
            self._tabs.serve, [listener], max_message_size=LONGEST_PACKET, disconnect_timeout=0.5
        )
        await context.nursery.start(site.serve)
        await context.nursery.start(server.run)
        self._started.set()

    @handles_aside
    async def open(self, message: Open) -> PageInfo:
        url = self._address.url
        try:
            link = await self._opened(message.headless)
        except Refusal as refusal:
            return PageInfo(url, False, "no_page", str(refusal))
        playback = PLAYBACK.validate_python(await link.request("audio", {}, LAUNCH_SECONDS))
        return PageInfo(url, True, "running" if playback.audio == "running" else "needs_click")

    @handles_aside
    async def revive(self, message: Revive) -> bool:
        async with self._launching:
            if not self._headless and not self._browser.crashed:
                await self._wait_for_return()
            if not self._tabs.active and self._browser_failed():
                await self._browser.end()
                await self._launch()
            elif not self._tabs.active:
                await self._note("page.open", False)
        return self._tabs.active is not None

    @handles_aside
    async def reintroduce(self, message: Reintroduce) -> None:
        if self._notices.playback:
            self.context.publish(PageJoined(self._notices.playback))

    @handles_aside
    async def ask_page(self, message: AskPage) -> Json:
        link = await self._opened() if message.opening else self._tabs.active
        if not link:
            raise Refusal("No page is open. start opens it.")
        return await link.request(message.method, message.params, message.within)

    @handles
    async def set_volume(self, message: SetVolume) -> Volume:
        ceiling = (
            message.db if message.by_person else Volume(**self._store.recall("page.volume", {})).ceiling_db
        )
        volume = Volume(min(message.db, ceiling), ceiling)
        self.context.publish(Display("volume", asdict(volume)))
        await self._store.remember("page.volume", asdict(volume))
        return volume

    @handles
    async def hush(self, message: Hush) -> str | None:
        self._notices.stopped_epoch = message.epoch
        self.context.spawn(self._note, "page.stopped_epoch", message.epoch)
        await self._started.wait()
        returning = self._return_seconds() and not self._headless and not self._closed_by_person()
        link = await self._tabs.wait_for_page(STOP_SECONDS["reconnect"] if returning else 0)
        if not link and not (returning and self._store.recall("page.has_music")):
            return None
        if link:
            with suppress(Refusal):
                await link.request("stop", {"epoch": message.epoch}, STOP_SECONDS["confirm"])
                return None
            link.scope.cancel()
            if await self._browser.end():
                return None
        return "the page did not confirm. It stops when it reconnects; closing it is certain"

    def _joined(self, joined: PageJoined) -> None:
        self.context.spawn(self._note, "page.open", True)
        self._note_music(joined.playback)

    def _note_music(self, playback: Playback) -> None:
        """A stop that cannot reach the page is in doubt only if the page had music."""
        self.context.spawn(self._note, "page.has_music", playback.has_music)

    def _display(self, shown: Display) -> None:
        for link in self._tabs.links:
            link.notify("display", topic=shown.topic, data=shown.data)

    def _follow(self, leader: Leader) -> None:
        if self._tabs.active:
            self._tabs.active.notify("follow", segments=leader.tempo and leader.tempo.segments)

    async def _note(self, key: str, value: object) -> None:
        """Remembers what only the next daemon needs, so a full disk is no reason to fail."""
        try:
            await self._store.remember(key, value)
        except Refusal as refusal:
            self.log.warning("not stored", key=key, reason=str(refusal))

    def _closed_by_person(self) -> bool:
        return bool(self._tabs.last_lost and self._tabs.last_lost.said_bye)

    def _browser_failed(self) -> bool:
        """Whether the page went in a way that nobody meant. On macOS a browser outlives its last window."""
        if self._headless or self._browser.crashed:
            return True
        lost = self._tabs.last_lost
        broke = lost and not lost.said_bye and (lost.silent_beats > 1 or sys.platform != "darwin")
        return bool(broke and self._browser.window)

    def _return_seconds(self) -> float:
        return max(self._tabs.lost_at + RETURN_SECONDS - trio.current_time(), 0)

    async def _wait_for_return(self) -> None:
        await self._tabs.wait_for_page(self._return_seconds())

    async def _opened(self, headless: bool = False) -> Link:
        if not self._tabs.active:
            async with self._launching:
                if not self._headless:
                    await self._wait_for_return()
                if self._tabs.links and not self._tabs.active:
                    self._tabs.links[-1].notify("claim")
                    await self._tabs.wait_for_page(RETURN_SECONDS)
                if not self._tabs.active:
                    await self._launch(headless)
        assert self._tabs.active
        return self._tabs.active

    async def _launch(self, headless: bool = False) -> None:
        url = self._address.url
        self._samples.wake()
        try:
            await self._browser.launch(url, headless)
        except Refusal as refusal:
            raise Refusal(f"No page is open. {refusal} Open the url, then try again.", url=url) from None
        deadline = trio.current_time() + LAUNCH_SECONDS
        while not await self._tabs.wait_for_page(0.1):
            failure = self._browser.process and self._browser.process.poll()
            if failure or trio.current_time() > deadline:
                how = f"exited with status {failure}" if failure else "did not open the page in time"
                raise Refusal(f"No page is open: the browser {how}. Open the url, then try again.", url=url)

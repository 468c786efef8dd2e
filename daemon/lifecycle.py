"""The daemon's life: wiring, serving, and an ordered end."""

import gc
import os
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

import structlog
import trio

from backline.actors.runtime.messages import Stopped
from backline.actors.runtime.ref import Status
from backline.actors.runtime.store import Store
from backline.actors.runtime.supervisor import Supervisor

from . import VERSION, pulse
from .lock import sign_lock
from .mcp.dispatch import Dispatcher
from .mcp.listener import serve_clients
from .reloading import Reloader
from .rig import Rig
from .safekeeping import Safekeeping, open_store
from .settings_file import SettingsFile
from .tools import load_toolsets
from .wiring import wire_all

log = structlog.get_logger()

# If something stuck in a thread holds up the end, SIGALRM ends the process and the guardian its children.
ENDING_SECONDS = 20
# The last replies reach their sockets in about ten turns of the scheduler, however busy the machine is.
REPLY_TURNS = 100


def tell_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices, suppress(OSError):
            abstract = "\0" + address[1:]
            notices.sendto(state.encode(), socket.MSG_DONTWAIT, abstract if address[0] == "@" else address)


async def feed_watchdog() -> None:
    """Runs on the loop, so that a blocked loop starves the watchdog."""
    while True:
        tell_systemd("WATCHDOG=1")
        await trio.sleep(float(os.environ.get("WATCHDOG_USEC", "inf")) / 1e6 / 6)


class Heartbeat:
    """Keeps the pulse going. It pauses while a stop is not stored, since the next daemon would miss that."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._stop_is_unsaved = False
        rig.listen(Stopped, self._hold)

    async def run(self) -> None:
        while True:
            if not self._stop_is_unsaved:
                pulse.beat()
            await trio.sleep(pulse.PULSE_SECONDS)

    def _hold(self, _: Stopped) -> None:
        pulse.forbid_resuming()
        if not self._stop_is_unsaved:
            self._stop_is_unsaved = True
            self._rig.nursery.start_soon(self._go_on_when_saved)

    async def _go_on_when_saved(self) -> None:
        await self._rig.store.saved()
        self._stop_is_unsaved = False
        pulse.beat()


def stop_if_requested(rig: Rig) -> None:
    if rig.supervisor.statuses() and pulse.is_stop_requested():  # before the wiring it would reach no actor
        rig.supervisor.begin_stop(by_person=True)
        pulse.clear_stop_request()


async def hear_signals(rig: Rig, task_status: trio.TaskStatus[None]) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCONT) as signals:
        task_status.started()
        async for number in signals:
            if number == signal.SIGCONT:  # from `backline hush`, when it gets no prompt answer
                stop_if_requested(rig)
                continue
            # Ctrl-C is a person who wants quiet. SIGTERM is also how a service is restarted.
            if number == signal.SIGINT:
                await rig.supervisor.stop(by_person=True)
                rig.quitting = True
            rig.successor = None
            rig.ending.set()


def should_resume(settings: SettingsFile, store: Store) -> bool:
    """A repaired database may lack the last stop, and with no good settings nothing may start."""
    is_sure = settings.good_content is not None and not store.database.repairs
    return is_sure and pulse.may_resume() and not pulse.is_stop_requested()


async def live(
    settings: SettingsFile, lock: int, listening: socket.socket, tell_ready: Callable[[], object]
) -> str | None:
    """Returns the interpreter to start again under, if any."""

    def say_whether_busy(_: object = None) -> None:
        is_starting = any(status.state == "starting" for status in rig.supervisor.statuses())
        sign_lock(lock, is_busy=is_starting or rig.ending.is_set())

    with closing(open_store()) as store, ExitStack() as cleanup:
        async with trio.open_nursery() as nursery:
            rig = Rig(
                settings, store, Supervisor(nursery, store, should_resume(settings, store)), nursery, cleanup
            )
            rig.tools = dispatcher = Dispatcher(rig, load_toolsets())
            rig.safekeeping = Safekeeping(store)
            rig.news_sources.append(rig.safekeeping.news)
            heartbeat, reloader = Heartbeat(rig), Reloader(rig)
            await reloader.keep()
            await nursery.start(hear_signals, rig)
            wire_all(rig)
            stop_if_requested(rig)
            rig.in_use = rig.supervisor.resuming
            gc.freeze()  # or each full collection would stall the loop to walk every imported module
            gc.enable()
            log.info("daemon started", pid=os.getpid(), version=VERSION, resuming=rig.supervisor.resuming)
            rig.listen(Status, say_whether_busy)
            say_whether_busy()
            tell_ready()
            tell_systemd("READY=1")
            nursery.start_soon(heartbeat.run)
            nursery.start_soon(feed_watchdog)
            async with trio.open_nursery() as serving:
                serving.start_soon(serve_clients, rig, dispatcher, listening)
                serving.start_soon(reloader.watch)
                serving.start_soon(rig.safekeeping.keep_backing_up)
                await rig.ending.wait()
                say_whether_busy()
                serving.cancel_scope.cancel()
            await end(rig, listening)
            nursery.cancel_scope.cancel()
    if rig.quitting:
        pulse.forbid_resuming()
    log.info("daemon ended", restarting=bool(rig.successor))
    return rig.successor


async def end(rig: Rig, listening: socket.socket) -> None:
    signal.alarm(ENDING_SECONDS)
    if not rig.successor:
        tell_systemd("STOPPING=1")
        listening.close()
    await rig.supervisor.shut_down()
    if not rig.successor:  # a restart must be quick, and the next daemon makes one
        await rig.safekeeping.back_up_at_the_end()
    for _ in range(REPLY_TURNS):
        await trio.lowlevel.checkpoint()

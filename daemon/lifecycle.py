"""The daemon's life: wiring, serving, and an ordered end."""

import gc
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import structlog
import trio

from backline.actors.runtime.store import Store
from backline.actors.runtime.supervisor import Supervisor

from . import VERSION, paths
from .mcp.dispatch import Dispatcher
from .mcp.listener import serve_clients
from .reloading import Reloader
from .rig import Rig
from .settings_file import SettingsFile
from .tools import load_toolsets
from .wiring import wire_all

log = structlog.get_logger()

RESUME_WITHIN_SECONDS = 60
PULSE_SECONDS = 5
# If something stuck in a thread holds up the end, SIGALRM ends the process and the guardian its children.
ENDING_SECONDS = 20
# The last replies reach their sockets in about ten turns of the scheduler, however busy the machine is.
REPLY_TURNS = 100


def may_resume() -> bool:
    with suppress(FileNotFoundError):
        last_alive = os.stat(paths.pulse_path()).st_mtime
        return last_alive > max(psutil.boot_time(), time.time() - RESUME_WITHIN_SECONDS - PULSE_SECONDS)
    return False


def tell_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices, suppress(OSError):
            abstract = "\0" + address[1:]
            notices.sendto(state.encode(), socket.MSG_DONTWAIT, abstract if address[0] == "@" else address)


async def pulse() -> None:
    """Runs on the loop, so that a blocked loop starves the watchdog."""
    watchdog_seconds = float(os.environ.get("WATCHDOG_USEC", "inf")) / 1e6
    while True:
        tell_systemd("WATCHDOG=1")
        with suppress(OSError):  # a full disk costs only the resuming
            Path(paths.pulse_path()).touch()
        await trio.sleep(min(PULSE_SECONDS, watchdog_seconds / 3))


async def end_on_signal(rig: Rig, task_status: trio.TaskStatus[None]) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        task_status.started()
        async for number in signals:
            # Ctrl-C is a person who wants quiet. SIGTERM is also how a service is restarted.
            if number == signal.SIGINT:
                await rig.supervisor.stop(by_person=True)
                rig.quitting = True
            rig.successor = None
            rig.ending.set()


async def live(
    settings: SettingsFile, listening: socket.socket, tell_ready: Callable[[], object]
) -> str | None:
    """Returns the interpreter to start again under, if any."""
    database = Path(paths.private_folder(paths.folder("data")), "backline.db")
    with closing(Store(database)) as store, ExitStack() as cleanup:
        async with trio.open_nursery() as nursery:
            rig = Rig(settings, store, Supervisor(nursery, store, may_resume()), nursery, cleanup)
            await nursery.start(end_on_signal, rig)
            rig.tools = dispatcher = Dispatcher(rig, load_toolsets())
            wire_all(rig)
            reloader = Reloader(rig)
            await reloader.keep()
            rig.in_use = rig.supervisor.resuming
            gc.freeze()  # or each full collection would stall the loop to walk every imported module
            log.info("daemon started", pid=os.getpid(), version=VERSION, resuming=rig.supervisor.resuming)
            tell_ready()
            tell_systemd("READY=1")
            nursery.start_soon(pulse)
            async with trio.open_nursery() as admitting:
                admitting.start_soon(serve_clients, rig, dispatcher, listening)
                admitting.start_soon(reloader.watch)
                await rig.ending.wait()
                admitting.cancel_scope.cancel()
            await end(rig, listening)
            nursery.cancel_scope.cancel()
    if rig.quitting:
        Path(paths.pulse_path()).unlink(missing_ok=True)
    log.info("daemon ended", restarting=bool(rig.successor))
    return rig.successor


async def end(rig: Rig, listening: socket.socket) -> None:
    signal.alarm(ENDING_SECONDS)
    if not rig.successor:
        tell_systemd("STOPPING=1")
        listening.close()
    await rig.supervisor.shut_down()
    for _ in range(REPLY_TURNS):
        await trio.lowlevel.checkpoint()

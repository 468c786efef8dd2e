"""The daemon's life: wiring, serving, and an ordered end."""

import os
import signal
import socket
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import structlog
import trio

from backline.actors.runtime.store import Store
from backline.actors.runtime.supervisor import Supervisor

from . import VERSION, paths
from .dispatch import Dispatcher
from .listener import serve_clients
from .rig import Rig
from .settings import Settings
from .tools import load_toolsets

log = structlog.get_logger()

RESUME_WITHIN_SECONDS = 60
PULSE_SECONDS = 5


def pulse_path() -> Path:
    """A file whose time says when a daemon was last alive."""
    return Path(paths.folder("run"), "pulse")


def may_resume() -> bool:
    with suppress(FileNotFoundError):
        last_alive = pulse_path().stat().st_mtime
        return last_alive > max(psutil.boot_time(), time.time() - RESUME_WITHIN_SECONDS - PULSE_SECONDS)
    return False


async def pulse() -> None:
    while True:
        with suppress(OSError):  # a full disk costs only the resuming
            pulse_path().touch()
        await trio.sleep(PULSE_SECONDS)


async def end_on_signal(rig: Rig) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async for number in signals:
            # Ctrl-C is a person who wants quiet. SIGTERM is also how a service is restarted.
            if number == signal.SIGINT:
                await rig.supervisor.hush(by_person=True)
                rig.quitting = True
            rig.ending.set()


async def live(settings: Settings, listening: socket.socket) -> bool:
    """Returns whether to start again."""
    database = Path(paths.private_folder(paths.folder("data")), "backline.db")
    with closing(Store(database)) as store, ExitStack() as cleanup:
        async with trio.open_nursery() as nursery:
            rig = Rig(settings, store, Supervisor(nursery), nursery, may_resume(), cleanup)
            toolsets = load_toolsets()
            rig.dispatcher = Dispatcher(rig, toolsets)
            for toolset in toolsets:
                if toolset.wire:
                    toolset.wire(rig)
            nursery.start_soon(end_on_signal, rig)
            nursery.start_soon(pulse)
            nursery.start_soon(serve_clients, rig, listening)
            log.info("daemon started", pid=os.getpid(), version=VERSION, resuming=rig.resuming)
            await rig.ending.wait()
            await rig.supervisor.shut_down()
            nursery.cancel_scope.cancel()
    if rig.quitting:
        pulse_path().unlink(missing_ok=True)
    log.info("daemon ended", restarting=rig.restarting)
    return rig.restarting

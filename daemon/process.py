"""Becoming the one daemon: the lock, the socket, detaching and restarting. The heavy imports come after."""

import faulthandler
import fcntl
import importlib
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from backline.actors.runtime.messages import Refusal

from . import paths
from .connection import START_SECONDS, connect, daemon_command
from .settings_file import SettingsFile, require_usable_file

# Others take the lock for an instant, to see whether it is held.
LOCK_SECONDS = 0.2
# The lock and the socket pass through a restart, so that no client finds the daemon missing meanwhile.
HANDED_DOWN = "BACKLINE_HANDED_DOWN"
SYSTEMD_SOCKET = 3
RUNNING = "A Backline daemon, or its service, is already running. See `backline status`."


def lock_holder() -> psutil.Process | None:
    """The daemon, if the id in the lock file is still that of a process which has the file open."""
    path = os.path.realpath(paths.run_file("daemon.lock"))
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        with open(path) as lock:
            process = psutil.Process(int(lock.read()))
        if process.pid != os.getpid() and path in [file.path for file in process.open_files()]:
            return process
    return None


def take_lock(take_over: bool) -> int | None:
    """The descriptor stays open, so the lock goes exactly when this process does."""
    lock = os.open(paths.run_file("daemon.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + (START_SECONDS if take_over else LOCK_SECONDS)
    asked = None
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lock
        if take_over and (holder := lock_holder()) and holder != asked:
            with suppress(psutil.NoSuchProcess):
                holder.terminate()  # an ordered end, after which what played resumes
            asked = holder
        time.sleep(0.02)
    return None


def is_activated() -> bool:
    return os.environ.get("LISTEN_PID") == str(os.getpid())


def listen() -> socket.socket:
    if is_activated():
        return socket.socket(fileno=SYSTEMD_SOCKET)
    path = paths.socket_path()
    with suppress(FileNotFoundError):
        os.unlink(path)
    listening = socket.socket(socket.AF_UNIX)
    listening.bind(path)
    os.chmod(path, 0o600)
    listening.listen(128)
    return listening


def claim(mode: str) -> tuple[int, socket.socket] | None:
    if handed_down := os.environ.pop(HANDED_DOWN, None):
        lock, listening = map(int, handed_down.split())
        return lock, socket.socket(fileno=listening)
    if mode == "foreground":
        require_usable_file()
        if connection := connect():  # systemd may hold the socket while no daemon runs
            connection.close()
            return None
    taken = take_lock(take_over=mode == "service")
    return None if taken is None else (taken, listen())


def detach() -> Callable[[], object]:
    """Goes on in a child. The parent exits when the child calls the result, or fails when the child does."""
    hearing, telling = os.pipe()
    if os.fork():
        os.close(telling)
        os._exit(0 if os.read(hearing, 1) else 1)
    os.close(hearing)

    def tell_ready() -> None:
        with suppress(BrokenPipeError), open(telling, "wb") as pipe:
            pipe.write(b"!")

    return tell_ready


def import_structlog_without_extras() -> None:
    """If it finds these it loads them, for features that we do not use, at 5 MB of the idle daemon."""
    extras: dict[str, Any] = {name: None for name in ("rich", "greenlet") if name not in sys.modules}
    sys.modules.update(extras)
    importlib.import_module("structlog")
    for name in extras:
        del sys.modules[name]


def run(mode: str) -> None:
    """`mode` is foreground, detached (for a client) or service (under systemd or launchd)."""
    if is_activated():
        mode = "service"
    elif mode == "detached":
        os.environ.pop("NOTIFY_SOCKET", None)  # it is that of some service that the client runs in
    if not (claimed := claim(mode)):
        if mode == "detached":
            return
        raise Refusal(RUNNING)
    lock, listening = claimed
    tell_ready = detach() if mode == "detached" else lambda: None
    os.set_inheritable(lock, False)
    listening.set_inheritable(False)
    with suppress(OSError):  # a full disk
        os.pwrite(lock, f"{os.getpid():<10}".encode(), 0)
    faulthandler.enable()  # so that the SIGABRT of a watchdog shows where the loop was stuck
    faulthandler.register(signal.SIGUSR1)

    import_structlog_without_extras()
    import trio

    from .lifecycle import live
    from .logs import configure_logs

    settings = SettingsFile()
    configure_logs(settings.current.log.level, to_stderr=mode != "detached")
    if successor := trio.run(live, settings, listening, tell_ready):
        os.set_inheritable(lock, True)
        listening.set_inheritable(True)
        os.environ[HANDED_DOWN] = f"{lock} {listening.fileno()}"
        signal.alarm(0)
        os.execv(successor, daemon_command(successor, mode))


if __name__ == "__main__":
    try:
        run(sys.argv[1])
    except (Refusal, OSError) as error:
        sys.exit(str(error))

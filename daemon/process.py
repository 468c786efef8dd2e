"""Becoming the one daemon: the lock, the socket and detaching. The heavy imports come after."""

import fcntl
import os
import socket
import sys
import time
from contextlib import suppress

from backline.actors.runtime.messages import Refusal

from . import paths
from .connection import lock_path
from .settings import load_settings

# Others take the lock for an instant, to see whether it is held.
LOCK_SECONDS = 0.2


def take_lock() -> bool:
    """The descriptor stays open, so the lock goes exactly when this process does."""
    lock = os.open(lock_path(), os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.01)
    return False


def listen() -> socket.socket:
    path = paths.socket_path()
    with suppress(FileNotFoundError):
        os.unlink(path)
    listening = socket.socket(socket.AF_UNIX)
    listening.bind(path)
    os.chmod(path, 0o600)
    listening.listen(128)
    return listening


def run(detach: bool) -> None:
    settings = load_settings()
    if not take_lock():
        if detach:
            return
        raise Refusal("A Backline daemon is already running. `backline quit` ends it.")
    listening = listen()
    if detach and os.fork():
        os._exit(0)

    import trio

    from .lifecycle import live
    from .logs import configure_logs

    configure_logs(settings.log.level, to_stderr=not detach)
    if trio.run(live, settings, listening):
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


if __name__ == "__main__":
    try:
        run(detach="--detach" in sys.argv)
    except Refusal as refusal:
        sys.exit(str(refusal))

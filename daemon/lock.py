"""The lock that makes a process the one daemon. Its file says who holds it, and whether that one is busy."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from . import paths
from .connection import START_SECONDS

# Others take the lock for an instant, to see whether it is held.
LOCK_SECONDS = 0.2
PID_BYTES = 10
# The byte after the process id. Both are white space, so the file still reads as a number.
BUSY, SERVING = b"\n", b" "


def lock_path() -> Path:
    return Path(paths.run_file("daemon.lock"))


def lock_holder() -> psutil.Process | None:
    """The daemon, if the id in the lock file is still that of a process which has the file open."""
    path = lock_path().resolve()
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(int(path.read_bytes()))
        if process.pid != os.getpid() and str(path) in [file.path for file in process.open_files()]:
            return process
    return None


def take_lock(take_over: bool = False) -> int | None:
    """The lock lasts until the descriptor is closed, so it goes exactly when this process does."""
    lock = os.open(lock_path(), os.O_RDWR | os.O_CREAT, 0o600)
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
    os.close(lock)
    return None


def sign_lock(lock: int, is_busy: bool) -> None:
    """A busy daemon is starting or ending itself or an actor, and may rightly be slow to answer."""
    with suppress(OSError):  # a full disk
        os.pwrite(lock, str(os.getpid()).encode().ljust(PID_BYTES) + (BUSY if is_busy else SERVING), 0)


def holder_is_busy() -> bool:
    return lock_path().read_bytes()[PID_BYTES:] == BUSY

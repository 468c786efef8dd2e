"""Reaching the daemon, and starting it when none runs. For the shim too: standard library only."""

import fcntl
import os
import socket
import sys
import time

from . import paths

START_SECONDS = 25.0
LONGEST_MESSAGE = 8 << 20
# An optional first line on the socket, which tells the daemon who is there.
HELLO = "backline/hello"


class Unreachable(Exception):
    pass


def connect() -> socket.socket | None:
    """A connection to the running daemon, if there is one."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(paths.socket_path())
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def connect_or_start() -> socket.socket:
    if connection := connect():
        return connection
    run = paths.private_folder(paths.folder("run"))
    with open(os.path.join(run, "start.lock"), "w") as lock:
        # Of many that start at once, one starts the daemon and the others find it running.
        fcntl.flock(lock, fcntl.LOCK_EX)
        return connect() or start_daemon(os.path.join(run, "start.log"))


def start_daemon(output_path: str) -> socket.socket:
    import subprocess

    environment = dict(os.environ)
    if environment.get("BACKLINE_HOME"):
        environment["BACKLINE_HOME"] = paths.folder("config")  # absolute, as the daemon leaves this folder
    with open(output_path, "w+") as output:
        # With --detach this returns once the daemon listens, and the daemon is nobody's child.
        starter = subprocess.run(
            [sys.executable, "-P", "-m", "backline.daemon.process", "--detach"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
        deadline = time.monotonic() + START_SECONDS
        while starter.returncode == 0 and time.monotonic() < deadline:
            if connection := connect():
                return connection
            time.sleep(0.02)  # another daemon holds the lock, and is still on its way up or down
            if not daemon_holds_lock():
                return start_daemon(output_path)
        output.seek(0)
        raise Unreachable(f"The Backline daemon did not start. {output.read()[-2000:].strip()}")


def lock_path() -> str:
    return os.path.join(paths.private_folder(paths.folder("run")), "daemon.lock")


def daemon_holds_lock() -> bool:
    with open(lock_path(), "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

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
# The daemon's answer, sent before it reads on. A connection that ends without it has run nothing.
WELCOME = b'{"jsonrpc":"2.0","method":"backline/welcome"}\n'


class Unreachable(Exception):
    pass


def connect() -> socket.socket | None:
    """A connection to the running daemon, if there is one."""
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(START_SECONDS)  # or a frozen daemon's full backlog would block for ever
    try:
        connection.connect(paths.socket_path())
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def connect_if_running() -> socket.socket | None:
    """Unlike `connect`, this does not make systemd start the service."""
    return connect() if daemon_holds_lock() else None


def connect_or_start() -> socket.socket:
    if connection := connect():
        return connection
    deadline = time.monotonic() + START_SECONDS
    with open(paths.run_file("start.lock"), "w") as lock:
        # Of many that start at once, one starts the daemon and the others find it running.
        fcntl.flock(lock, fcntl.LOCK_EX)
        while not (connection := connect()):
            if time.monotonic() > deadline:
                raise Unreachable(
                    "A Backline daemon runs, but takes no connections. `backline quit` ends it."
                )
            if daemon_holds_lock():
                time.sleep(0.02)  # it is on its way up or down
            else:
                start_daemon()
    return connection


def daemon_command(python: str, mode: str) -> list[str]:
    return [python, "-P", "-m", "backline.daemon.process", mode]


def start_daemon() -> None:
    """Returns once the daemon serves. It detaches itself, and so outlives the caller."""
    import subprocess

    environment = dict(os.environ)
    if environment.get("BACKLINE_HOME"):
        environment["BACKLINE_HOME"] = paths.folder("config")  # made absolute, since the daemon runs in /
    with open(paths.run_file("start.log"), "w+", errors="replace") as output:
        try:
            failed = subprocess.call(
                daemon_command(sys.executable, "detached"),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd="/",
                env=environment,
                start_new_session=True,
                timeout=2 * START_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Unreachable("The Backline daemon is stuck as it starts. `backline quit` ends it.") from None
        if failed:
            output.seek(0)
            raise Unreachable(f"The Backline daemon did not start. {output.read()[-2000:].strip()}")


def daemon_holds_lock() -> bool:
    with open(paths.run_file("daemon.lock"), "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

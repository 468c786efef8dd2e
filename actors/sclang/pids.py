"""Watching processes that are not our children."""

import psutil
import trio


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def runs_one_of(pid: int | None, *programs: str) -> bool:
    """A stored number may belong to another program by now."""
    try:
        return pid is not None and is_alive(pid) and psutil.Process(pid).name() in programs
    except psutil.Error:
        return False


def runs_server(pid: int | None) -> bool:
    return runs_one_of(pid, "scsynth", "supernova")


async def ended(pid: int) -> None:
    """Only a parent is told when a process ends, so this has to poll."""
    while is_alive(pid):  # noqa: ASYNC110
        await trio.sleep(0.02)

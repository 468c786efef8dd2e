"""Watching processes that are not our children."""

import psutil
import trio


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def ended(pid: int) -> None:
    """Only a parent is told when a process ends, so this has to poll."""
    while is_alive(pid):  # noqa: ASYNC110
        await trio.sleep(0.02)

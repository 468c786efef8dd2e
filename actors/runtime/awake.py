"""Keeping the machine from idle sleep, through the system's own program for that."""

import shutil
import subprocess
import sys
from collections.abc import Callable

import trio

from .actor import Context
from .signal import Signal

# Each holds sleep off while `cat` runs, and `cat` ends with its input.
INHIBITORS = {
    "darwin": ["caffeinate", "-i", "cat"],
    "linux": ["systemd-inhibit", "--what=idle", "--who=Backline", "--why=Music is playing", "cat"],
}


async def stay_awake(context: Context) -> None:
    """Runs until it is cancelled."""
    command = INHIBITORS[sys.platform]
    if shutil.which(command[0]):
        child = await context.open_child(command, stdin=subprocess.PIPE)
        try:
            await child.process.wait()
        finally:
            await child.end()
    await trio.sleep_forever()


async def stay_awake_while(context: Context, changed: Signal, is_busy: Callable[[], object]) -> None:
    """Runs until it is cancelled. `changed` fires whenever `is_busy` may have a new answer."""
    while True:
        await changed.until(is_busy)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(stay_awake, context)
            await changed.until(lambda: not is_busy())
            nursery.cancel_scope.cancel()

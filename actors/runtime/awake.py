"""Holding off idle sleep, for as long as a child of the system's own lives."""

import shutil
import subprocess
import sys

import trio

from .actor import Context

# Each holds sleep off while `cat` runs, and `cat` ends with its input.
INHIBITORS = {
    "darwin": ["caffeinate", "-i", "cat"],
    "linux": ["systemd-inhibit", "--what=idle", "--who=Backline", "--why=Music is playing", "cat"],
}


async def stay_awake(context: Context) -> None:
    """Until cancelled."""
    command = INHIBITORS[sys.platform]
    if shutil.which(command[0]):
        child = await context.open_child(command, stdin=subprocess.PIPE)
        try:
            await child.process.wait()
        finally:
            await child.end()
    await trio.sleep_forever()

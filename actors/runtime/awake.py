"""Keeping the machine from idle sleep, through the system's own program for that."""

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
    """Runs until it is cancelled."""
    command = INHIBITORS[sys.platform]
    if shutil.which(command[0]):
        child = await context.open_child(command, stdin=subprocess.PIPE)
        try:
            await child.process.wait()
        finally:
            await child.end()
    await trio.sleep_forever()

"""A desktop on which a home's daemon opens a real window, which outlives the daemon and the page's actor."""

import os
from contextlib import contextmanager, suppress

import psutil
import trio

from tests.support.home import processes_of
from tests.support.page import x_display


@contextmanager
def desktop(home):
    with x_display("800x600x24") as display:
        home.env["DISPLAY"] = display
        home.configure(page={"browser": "auto"})
        try:
            yield
        finally:
            home.close()
            for process in processes_of(home):
                with suppress(psutil.NoSuchProcess):
                    if process.info["name"].startswith("chrom"):
                        process.kill()


async def press(home, keys):
    """Types into the page's window, as the person would."""
    find = ["search", "--sync", "--onlyvisible", "--name", "^Backline$"]
    with trio.fail_after(30):
        await trio.run_process(
            ["xdotool", *find, "windowfocus", "--sync"], env=os.environ | {"DISPLAY": home.env["DISPLAY"]}
        )
        await trio.run_process(["xdotool", "key", keys], env=os.environ | {"DISPLAY": home.env["DISPLAY"]})

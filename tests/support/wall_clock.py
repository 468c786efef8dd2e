"""A wall clock that a test can set, for all that a home starts. The monotonic clock is left alone."""

import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import trio

# libfaketime reads its file again once a second.
NOTICED_SECONDS = 2.1


class WallClock:
    def __init__(self, home, ahead=0):
        self._file = home.path / "wall-clock"
        self.set(ahead)
        home.env |= {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
            "PYTHONPATH": str(Path(__file__).with_name("site")),
        }
        # Chromium does not run under libfaketime, so the page keeps the true time.
        browser = home.path / "chromium"
        browser.write_text(
            f'#!/bin/sh\nunset LD_PRELOAD\nexec {shlex.quote(shutil.which("chromium"))} "$@"\n'
        )
        browser.chmod(0o755)
        home.configure(page={"browser_path": str(browser)})

    def set(self, ahead):
        """In seconds from the true time. It holds at once for a process that starts later."""
        self.ahead = ahead
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{ahead:+d}\n")
        draft.replace(self._file)

    async def set_back(self, seconds):
        """Returns once the processes that run have the new time."""
        self.set(self.ahead - seconds)
        await trio.sleep(NOTICED_SECONDS)


@contextmanager
def wall_clock(home, ahead=0):
    clock = WallClock(home, ahead)
    # A process that is killed leaves libfaketime's shared memory behind, so all use that of one that is not.
    script = "import os, sys; print(os.environ['FAKETIME_SHARED'], flush=True); sys.stdin.read()"
    environment = {name: value for name, value in home.env.items() if name != "BACKLINE_HOME"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as keeper:
        home.env["FAKETIME_SHARED"] = keeper.stdout.readline().strip()
        try:
            yield clock
        finally:
            home.close()

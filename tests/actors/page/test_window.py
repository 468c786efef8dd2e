"""The visible window, on a desktop that the client knows and the shim does not."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import trio

from tests.support.home import is_alive, until
from tests.support.page import sounding, x_display

# A desktop program that starts the shim as MCP clients do: without DISPLAY.
CLIENT = """
import os, subprocess, sys
subprocess.run(sys.argv[1], env={name: value for name, value in os.environ.items() if name != "DISPLAY"})
"""


@contextmanager
def desktop_client(home, display):
    command = [sys.executable, "-c", CLIENT, home.bin / "backline-mcp"]
    with subprocess.Popen(command, env=home.process_env | {"DISPLAY": display}, stdin=subprocess.PIPE):
        yield


async def test_the_window_opens_plays_outlives_the_daemon_and_stays_closed(home):
    home.configure(page={"browser": "auto"})
    windows = []

    async def xdotool(*arguments):
        done = await trio.run_process(
            ["xdotool", *arguments], env=os.environ | {"DISPLAY": display}, capture_stdout=True, check=False
        )
        return done.stdout.decode().split()

    async def window_pid():
        windows.append((await home.actor("page"))["pid"])
        return windows[-1]

    with x_display() as display, desktop_client(home, display):
        try:
            async with home.model() as model:
                reply = await model.attempt("set_code", code='setcps(1)\ns("bd*4")')
                first = await window_pid()
                assert reply.get("status") == "playing", reply
                await sounding(model)
                assert await xdotool("search", "--name", "^Backline$")

                await home.kill_daemon()
                await sounding(model)
                assert await window_pid() == first

                await home.cli("quit")
                assert (await model.call("set_code", code='setcps(1)\ns("bd*4")'))["status"] == "playing"
                assert await window_pid() == first

                [window] = await xdotool("search", "--onlyvisible", "--name", "^Backline$")
                await xdotool("windowfocus", "--sync", window, "key", "ctrl+w")
                assert "closed" in (await model.news_of("music_lost"))["text"]
                await until(lambda: not is_alive(first))
                state = await model.call("get_session_state")
                assert (state["started"], state["playing"]) == (False, False)
                assert not await xdotool("search", "--name", "^Backline$")

                # Asked for again, it opens; and one that crashes comes back by itself.
                await model.call("set_code", code='setcps(1)\ns("bd*4")')
                psutil.Process(await window_pid()).kill()
                await model.news_of("resumed")
                await window_pid()
                await sounding(model)
        finally:
            for pid in filter(None, windows):
                with suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)

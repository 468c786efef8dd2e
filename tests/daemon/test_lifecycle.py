import os
import signal
import subprocess

import psutil
import pytest

from backline.daemon import VERSION
from tests.daemon.support import logged, running, start_probe
from tests.support.home import Home, is_alive, until


async def playing(home, **variables):
    pid = await start_probe(home, **variables)
    async with home.model() as model:
        return pid, (await model.call("play"))["pids"]


@pytest.mark.parametrize(("number", "resumes"), [(signal.SIGTERM, True), (signal.SIGINT, False)])
async def test_a_signal_ends_the_actors_in_order_while_their_children_still_live(home, number, resumes):
    pid, children = await playing(home)
    os.kill(pid, number)
    await until(lambda: not any(map(is_alive, [pid, *children])))
    closed = await logged(home, "closed")
    assert [(entry["actor"], entry["child_alive"]) for entry in closed] == [("second", True), ("first", True)]
    assert home.logs()[-1]["event"] == "daemon ended"
    await home.status()
    assert (await logged(home, "daemon started"))[-1]["resuming"] == resumes


async def test_children_and_grandchildren_die_with_a_killed_daemon(home):
    pid, children = await playing(home)
    family = [process.pid for process in psutil.Process(pid).children(recursive=True)]
    assert set(children) < set(family)  # the guardian too
    os.kill(pid, signal.SIGKILL)
    await until(lambda: not any(map(is_alive, family)))


async def test_run_stays_in_the_foreground_across_a_restart_and_is_the_only_daemon(home):
    async with running([home.bin / "backline", "run"], home, stderr=subprocess.DEVNULL) as daemon:
        await logged(home, "daemon started")
        assert "already running" in (await home.cli("run", check=False)).stderr
        await home.cli("restart")
        assert home.daemon_pids() == [daemon.pid, daemon.pid]
        await home.cli("quit")
        assert await daemon.wait() == 0


async def test_a_home_too_deep_for_a_socket_works(tmp_path):
    home = Home(tmp_path / ("deep" * 40) / "a home")
    try:
        assert (await home.status())["version"] == VERSION
    finally:
        home.close()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_new_shim_replaces_an_old_daemon_that_is_silent(home, mode):
    await start_probe(home, PROBE_VERSION="0.0.9")
    await home.cli("call", "play")
    await home.cli("hush")
    async with home.model(mode=mode) as model:
        await model.call("stop")
    assert [entry["version"] for entry in await logged(home, "daemon started")] == ["0.0.9", VERSION]


async def test_a_new_shim_leaves_an_old_daemon_playing_until_it_is_asked(home):
    pid = await start_probe(home, PROBE_VERSION="0.0.9")
    await home.cli("call", "play")
    async with home.model() as model:
        children = (await model.call("play"))["pids"]
        assert [item["kind"] for item in model.news] == ["upgrade_waiting"]
        assert all(map(is_alive, [pid, *children]))
        assert "`backline restart`" in (await home.cli("status")).stdout
        assert VERSION in (await home.cli("restart")).stdout
        await model.call("stop")


async def test_an_old_shim_leaves_a_newer_daemon_alone(home):
    pid = await start_probe(home, PROBE_VERSION="0.10.0")
    async with home.model() as model:
        assert await model.call("stop") == {"stopped": True}
    assert home.daemon_pids() == [pid]

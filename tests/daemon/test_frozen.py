"""Telling a frozen daemon from a slow one, and deciding whether its successor resumes."""

import os
import resource
import subprocess
import time

import psutil
import pytest
import trio

from tests.daemon.support import PROBE, logged, running, start_probe
from tests.promises.test_hush_and_quit import assert_silent, playing_window
from tests.support.home import is_alive, until


async def freeze(home, nursery):
    nursery.start_soon(lambda: home.cli("call", "block_loop", check=False))
    await until((home.path / "blocked").exists)


async def next_daemon_resumes(home):
    return (await logged(home, "daemon started", pid=(await home.status())["pid"]))[-1]["resuming"]


async def test_hush_replaces_a_frozen_daemon_and_silences_its_page(home):
    home.configure(page={"browser": "none"})
    pid = await start_probe(home)
    async with playing_window(home) as tab, trio.open_nursery() as nursery:
        await freeze(home, nursery)
        done = await home.cli("hush")
        await assert_silent(tab)
        assert (done.stdout, "was killed" in done.stderr, is_alive(pid)) == ("Silent.\n", True, False)
        assert not await next_daemon_resumes(home)
        await tab.shows("#connection", "Connected")


async def test_quit_ends_a_frozen_daemon_and_its_children(home):
    pid = await start_probe(home)
    await home.cli("call", "play")
    family = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    async with trio.open_nursery() as nursery:
        await freeze(home, nursery)
        assert "was killed" in (await home.cli("quit")).stderr
    await until(lambda: not any(map(is_alive, family)))
    assert (await home.cli("status", check=False)).returncode == 3


async def test_hush_spares_a_daemon_that_is_starting_and_keeps_it_from_resuming(home):
    await home.kill_daemon()
    lock = home.path / "run" / "daemon.lock"
    async with running([*PROBE, "service"], home, stderr=subprocess.DEVNULL) as daemon:
        await until(lambda: int(lock.read_text()) == daemon.pid)
        await home.cli("hush")
        assert (await home.status())["pid"] == daemon.pid
        await logged(home, "tool call", tool="stop")
        await home.cli("quit")


@pytest.mark.parametrize("hours", [-1, 1])
async def test_setting_the_clock_does_not_keep_a_daemon_from_resuming(home, hours):
    await home.kill_daemon()
    os.utime(home.path / "run" / "pulse", (time.time() + hours * 3600,) * 2)
    assert await next_daemon_resumes(home)


@pytest.mark.parametrize("pulse", ["another-boot {seconds}", "{boot} {earlier}"])
async def test_nothing_resumes_after_a_reboot_or_a_long_absence(home, pulse):
    await home.kill_daemon()
    boot, seconds = (file := home.path / "run" / "pulse").read_text().split()
    file.write_text(pulse.format(boot=boot, seconds=seconds, earlier=float(seconds) - 70))
    assert not await next_daemon_resumes(home)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="limits another process's writes")
@pytest.mark.parametrize("disk_is_full", [True, False])
async def test_a_stop_that_could_not_be_stored_keeps_the_next_daemon_from_resuming(home, disk_is_full):
    daemon = psutil.Process(await start_probe(home))
    await home.cli("call", "play")
    if disk_is_full:
        daemon.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    await home.cli("call", "stop")
    await home.kill_daemon()
    assert await next_daemon_resumes(home) != disk_is_full

"""`backline hush` and `backline quit` bring silence, whatever state the daemon is in."""

import json
import signal
from contextlib import asynccontextmanager

import psutil

from tests.support.home import is_alive, until
from tests.support.jack import jack as jack
from tests.support.midi import hanging, is_note_on
from tests.support.midi import studio as studio
from tests.support.page import chromium
from tests.support.supercollider import PATTERN, TONE, SuperCollider
from tests.support.supercollider import editor as editor

DRONE = 'freq(220).s("sine").attack(.005).sustain(1).release(.005).gain(.5)'


async def call(home, tool, **arguments):
    """Through the command line, since a connected client would start the next daemon by itself."""
    return json.loads((await home.cli("call", tool, json.dumps(arguments))).stdout.splitlines()[0])


async def is_loud(tab):
    return (await tab.hear(0.3)).peak > 0.01


@asynccontextmanager
async def playing_window(home):
    """A page that outlives its daemon, as a window does."""
    home.configure(page={"browser": "none"})
    async with chromium() as browser:
        tab = await browser.open((await call(home, "start"))["url"])
        await tab.shows("#connection", "Connected")
        await call(home, "set_code", code=DRONE)
        await until(lambda: is_loud(tab))
        yield tab


async def assert_silent(tab):
    await tab.hear(0.3)  # the last of the fade
    assert not await is_loud(tab)


async def test_quit_silences_the_page_of_a_dead_daemon_and_leaves_nothing_to_resume(home):
    async with playing_window(home) as tab:
        await home.kill_daemon()
        await until(lambda: is_loud(tab))
        done = await home.cli("quit")
        await assert_silent(tab)
        assert "not running" not in done.stdout
        assert (await home.cli("status", check=False)).returncode == 3
        await call(home, "start")
        await assert_silent(tab)


async def test_hush_silences_the_page_of_a_suspended_daemon_without_killing_it(home):
    async with playing_window(home) as tab:
        daemon = psutil.Process((await home.status())["pid"])
        daemon.suspend()
        await home.cli("hush", check=False)
        await assert_silent(tab)
        assert (await home.status())["pid"] == daemon.pid


async def test_hush_works_with_a_typo_in_the_settings(home):
    async with playing_window(home) as tab:
        await home.kill_daemon()
        home.configure(page={"brwser": "none"})
        await home.status()
        await home.cli("hush", check=False)
        await assert_silent(tab)


async def test_quit_ends_the_midi_notes_that_a_dead_daemon_stranded(home, studio):
    box = await studio.device("Box")
    await call(home, "send_midi", instrument="Box", messages=[{"note": "a4", "seconds": 300}])
    await box.gets(is_note_on)
    await call(home, "set_volume", db=0)  # whose commit comes after that of the notes
    status = await home.status()
    daemon, port = status["pid"], next(each["pid"] for each in status["actors"] if "Box" in each["name"])
    for pid, number in [(daemon, signal.SIGSTOP), (port, signal.SIGKILL), (daemon, signal.SIGKILL)]:
        psutil.Process(pid).send_signal(number)
    await until(lambda: not is_alive(daemon))
    assert hanging(box.messages)
    await home.cli("quit")
    await until(lambda: not hanging(box.messages), within=5, what="the note ends")


async def test_quit_silences_what_a_dead_daemon_began_in_an_ide(home, jack, editor):
    home.env |= jack.env
    ears = SuperCollider(home, type("NoModel", (), {"refused": None}), jack)
    await home.cli("sc", "install")
    await editor.start()
    await call(home, "sc_boot_server")
    await call(home, "sc_eval", code=f"{TONE}; s.sync; {PATTERN}.play(quant: 0)", timeout=40)
    await ears.until_sound()
    await home.kill_daemon()
    await home.cli("quit")
    assert await ears.level() == 0

"""Debian's Firefox and WebKitGTK, run as a person runs them: in a window, with no driver and a real pointer.

A driver's scripts count as clicks, which would hide a browser's refusal to play before one.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import trio
from PIL import ImageGrab

from tests.support.home import until
from tests.support.jack import ENDS_WITH_PARENT
from tests.support.page import x_display

WIDTH, HEIGHT = 1280, 900
FIREFOX_OFF = """
    app.normandy.enabled app.update.enabled browser.aboutwelcome.enabled browser.newtabpage.enabled
    browser.preonboarding.enabled browser.region.update.enabled browser.safebrowsing.malware.enabled
    browser.safebrowsing.phishing.enabled browser.shell.checkDefaultBrowser
    datareporting.healthreport.uploadEnabled datareporting.policy.dataSubmissionEnabled
    dom.push.connection.enabled extensions.update.enabled media.gmp-manager.updateEnabled
    network.captive-portal-service.enabled network.connectivity-service.enabled network.proxy.allow_bypass
    network.proxy.failover_direct toolkit.telemetry.enabled
"""


def firefox(folder, proxy_port):
    """It never sends loopback through a proxy."""
    preferences = dict.fromkeys(FIREFOX_OFF.split(), False) | {
        "browser.startup.homepage_override.mstone": "ignore",
        "termsofuse.bypassNotification": True,
        "media.webspeech.synth.enabled": False,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.proxy.type": 1,
    }
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": proxy_port}
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()]
    (folder / "user.js").write_text("".join(lines))
    assert shutil.which("firefox-esr"), "Firefox is missing. scripts/test installs it."
    return ["firefox-esr", "--no-remote", "--profile", folder, f"--width={WIDTH}", f"--height={HEIGHT}"]


def webkit(folder, proxy_port):
    program = next(Path("/usr/lib").glob("*/webkit2gtk-4.1/MiniBrowser"), None)
    assert program, "WebKitGTK is missing. scripts/test installs it."
    return [program, f"--proxy=http://127.0.0.1:{proxy_port}", "--ignore-host=127.0.0.1"]


BROWSERS = {"firefox": firefox, "webkit": webkit}


class Window:
    def __init__(self, display):
        self.display = display

    def picture(self):
        return ImageGrab.grab(xdisplay=self.display)

    async def _xdotool(self, *words):
        find = ["search", "--sync", "--limit", 1, "--onlyvisible", "--class", "firefox|MiniBrowser"]
        command = ["xdotool", *find, "windowfocus", "--sync", *words]
        with trio.fail_after(60):
            await trio.run_process([*map(str, command)], env=os.environ | {"DISPLAY": self.display})

    async def click(self, x=400, y=300):
        """It waits for the page's dark ground, since a browser drops clicks until it has painted."""
        await until(
            lambda: 0 < max(self.picture().getpixel((x, y))) < 100, within=60, what="the page is painted"
        )
        await self._xdotool("mousemove", x, y, "click", "--window", 0, 1)

    async def press(self, *keys):
        await self._xdotool("key", "--window", 0, *keys)


@contextmanager
def window_of(browser, url, sink):
    """A fresh profile on a desktop of its own, whose proxy refuses every connection."""
    with (
        tempfile.TemporaryDirectory(prefix="browser-", ignore_cleanup_errors=True) as folder,
        x_display(f"{WIDTH}x{HEIGHT}x24") as display,
        socket.socket() as dead_proxy,
    ):
        dead_proxy.bind(("127.0.0.1", 0))
        environment = sink.env | {
            "PATH": os.environ["PATH"],
            "DISPLAY": display,
            **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "TMPDIR"), folder),
            **dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:"),
            "MOZ_CRASHREPORTER_DISABLE": "1",
            # Without a graphics card, imitating one takes the processor from the sound.
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
        }
        command = [*ENDS_WITH_PARENT, *BROWSERS[browser](Path(folder), dead_proxy.getsockname()[1]), url]
        with subprocess.Popen(command, env=environment, start_new_session=True) as process:
            try:
                yield Window(display)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

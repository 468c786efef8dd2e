"""Real sclang and scsynth for tests: a model's shorthand, and an sclang that Backline did not start."""

import os
import signal
import subprocess
from contextlib import asynccontextmanager, closing, suppress

import numpy as np
import psutil
import pytest

from backline.actors.runtime.store import Store
from backline.actors.sclang.actor import Sclang
from backline.actors.sclang.hosts.process import free_udp_port
from backline.actors.sclang.messages import BootServer, Evaluate
from backline.actors.sclang.settings import SuperColliderSettings
from tests.support.home import is_alive, until
from tests.support.jack import ENDS_WITH_PARENT, Jack
from tests.support.page import Sound
from tests.support.supervising import supervising

TONE = r"""SynthDef(\tone, { |freq = 330, amp = 0.2, gate = 1, pan = 0|
    OffsetOut.ar(0, Pan2.ar(SinOsc.ar(freq, 0.5pi), pan, amp * Linen.kr(gate, 0.001, 1, 0.01, 2)))
}).add"""
PATTERN = r"Pdef(\p, Pbind(\instrument, \tone, \freq, 330, \amp, 0.2, \dur, 0.25, \legato, 0.9))"


class SuperCollider:
    """A model that uses the SuperCollider tools, and ears on its JACK server."""

    def __init__(self, home, model, jack):
        self.home, self.model, self.jack = home, model, jack
        self.refused = model.refused

    async def call(self, tool, /, **arguments):
        """News may ride on any reply. It is left out here, and waited for with `news`."""
        reply = await self.model.call(tool, **arguments)
        reply.pop("news", None)
        return reply

    async def run(self, code, **options):
        reply = await self.call("sc_eval", code=code, **{"timeout": 40} | options)
        return reply["result"]

    async def value(self, expression):
        return (await self.call("sc_query", expression=expression, timeout=40))["value"]

    async def news(self, kind, within=40):
        async def arrived():
            await self.call("sc_post_recent", n=1)
            return next((item for item in self.model.news if item["kind"] == kind), None)

        self.model.news.remove(item := await until(arrived, within, f"news of kind {kind}"))
        return item

    async def pid(self):
        return (await self.home.actor("sclang"))["pid"]

    async def kill_daemon(self):
        """Returns once the shim has started the next. A call sent as the old one dies is rightly refused."""

        async def answers():
            return not (await self.model.attempt("sc_post_recent", n=1)).failed

        await self.home.kill_daemon()
        await until(answers)

    async def play_pattern(self):
        await self.call("sc_boot_server")
        await self.run(f"{TONE}; s.sync; {PATTERN}.play(quant: 0)")
        await self.until_sound()

    async def output(self):
        """JACK numbers a client whose name is still taken."""
        ports = await until(lambda: [port for port in self.jack.ports() if port.endswith(":out_1")])
        return ports[-1]

    async def hear(self, seconds=0.5):
        return await self.jack.record(await self.output(), seconds=seconds)

    async def level(self, seconds=0.5):
        return float(np.abs(await self.hear(seconds)).max())

    async def until_sound(self):
        async def sounds():
            return await self.level(0.3) > 0.01

        await until(sounds, what="SuperCollider sounds")

    def servers(self):
        """Every scsynth on this test's JACK server, orphans included."""
        found = []
        for process in psutil.process_iter(["name"]):
            with suppress(psutil.Error):
                is_server = process.info["name"] == "scsynth" and is_alive(process.pid)
                if is_server and process.environ().get("JACK_DEFAULT_SERVER") == self.jack.name:
                    found.append(process.pid)
        return found


@asynccontextmanager
async def supercollider(home, jack=None):
    if jack:
        home.env |= jack.env
    async with home.model() as model:
        yield SuperCollider(home, model, jack)


@asynccontextmanager
async def sclang_actor(home, jack, monkeypatch):
    """The actor in this process, for messages that no tool of its own sends. Its server is booted."""
    for name, value in (home.env | jack.env).items():
        monkeypatch.setenv(name, value)
    settings = SuperColliderSettings(mode="managed")
    with closing(Store(home.path / "test.db")) as store:
        async with supervising(store) as supervisor:
            ref = supervisor.add("sclang", lambda context: Sclang(context, settings, store, home.path))
            await ref.ask(BootServer(epoch=0), within=90)
            await ref.ask(Evaluate(f"{TONE}; s.sync", 30, epoch=0))
            yield supervisor, ref


def onsets(audio, rate, level=0.02, gap=0.02):
    return Sound(audio, rate).onsets(level, gap)


@pytest.fixture(scope="module")
def audio():
    """One JACK server for a file's tests, which take turns on it."""
    server = Jack(period=1024)
    try:
        yield server.start()
    finally:
        server.close()


def user_file(home, path, text):
    file = home.path / "user" / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def extension(home, name, text):
    return user_file(home, f".local/share/SuperCollider/Extensions/{name}", text)


class Editor:
    """An sclang driven through stdin, as the IDE drives it. It and its server have ports of their own."""

    def __init__(self, home):
        self.home = home
        self.port = free_udp_port()
        self.log = home.path / "editor.log"
        self.process = None

    async def start(self):
        startup = f'Server.local.addr = NetAddr("127.0.0.1", {free_udp_port()});'
        user_file(self.home, ".config/SuperCollider/startup.scd", startup)
        headless = {"QT_QPA_PLATFORM": "offscreen", "QTWEBENGINE_DISABLE_SANDBOX": "1"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(  # noqa: ASYNC220
                [*ENDS_WITH_PARENT, "sclang", "-i", "editor", "-u", str(self.port)],
                env=self.home.process_env | headless,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                start_new_session=True,
            )
        await self.until_posted("Welcome to SuperCollider")
        return self

    @property
    def posted(self):
        return self.log.read_text(errors="replace")

    async def until_posted(self, text, times=1):
        await until(lambda: self.posted.count(text) >= times, what=f"the editor posts {text}")

    async def evaluate(self, code):
        results = self.posted.count("\n-> ")
        self.process.stdin.write(code.encode() + b"\x0c")
        await self.until_posted("\n-> ", results + 1)

    async def recompile(self):
        compiles = self.posted.count("compiling class library")
        self.process.stdin.write(b"\x18")
        await self.until_posted("compiling class library", compiles + 1)

    def close(self):
        if self.process:
            with suppress(subprocess.TimeoutExpired):
                self.process.communicate(timeout=3)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@pytest.fixture
def editor(home):
    """Not started yet."""
    home.configure(supercollider={"mode": "attach"})
    editor = Editor(home)
    yield editor
    editor.close()

"""The whole rig under several clients, while its parts are killed and frozen in a seeded order."""

import itertools
import json
import os
import random
import resource
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, suppress
from unittest import mock
from urllib.parse import urlsplit

import psutil
import trio

from backline.actors.runtime.lines import Lines
from backline.daemon import paths
from tests.support.home import is_alive, until
from tests.support.lexicon import lexicon_process
from tests.support.midi import list_instruments
from tests.support.supercollider import TONE

ANSWER_SECONDS = 60
RECOVERY_SECONDS = 90
PARTS = ("browser", "sclang", "scsynth", "midi", "lexicon", "client", "daemon")
FAULTS = [*itertools.product(("kill", "freeze"), PARTS), ("fill", "disk")]
# A frozen one of these is sometimes left so, for Backline to notice and replace.
REPLACED_WHEN_FROZEN = ("browser", "sclang", "midi")


def piece(number):
    return f"""setcps(2)
        kick: s("bd*4").n({number})
        keys: note("{48 + number % 24} 80").midi('box')
        tone: note("e4*2").sc('tone')"""


class Caller:
    """A bare MCP client, which unlike the official one lets its shim be killed."""

    def __init__(self, home, kind="model"):
        self.home, self.kind = home, kind
        self.process = None
        self._ids = itertools.count()

    async def _connect(self):
        if self.kind == "model":
            shim, pipes = (
                [self.home.bin / "backline-mcp"],
                {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
            )
            self.process = await trio.lowlevel.open_process(shim, env=self.home.process_env, **pipes)
            self._stream = self.process.stdio
        else:
            self._stream = await trio.open_unix_socket(self._socket_path())
            await self._send(method="backline/hello", params={"kind": self.kind})
        self._lines = Lines(self._stream, 1 << 24)
        client = {"name": "test", "version": "0"}
        await self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        await self._send(method="notifications/initialized")

    def _socket_path(self):
        with mock.patch.dict(os.environ, self.home.env):
            return paths.socket_path()

    async def _send(self, **message):
        await self._stream.send_all(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _request(self, method, **params):
        await self._send(id=(wanted := next(self._ids)), method=method, params=params)
        async for line in self._lines:
            if (message := json.loads(line)).get("id") == wanted:
                return message["result"]
        raise ConnectionError

    async def attempt(self, tool, /, **arguments):
        """The reply's JSON, with its plain block as `text`; None for a failure, or a lost connection."""
        try:
            with trio.fail_after(ANSWER_SECONDS):
                if not hasattr(self, "_lines"):
                    await self._connect()
                result = await self._request("tools/call", name=tool, arguments=arguments)
        except trio.TooSlowError:
            raise AssertionError(f"{tool} was left unanswered") from None
        except (OSError, trio.BrokenResourceError):
            await self.close()
            return None
        first, *more = result["content"]
        self.last = json.loads(first["text"]) | {"text": more and more[0].get("text")}
        assert not (result.get("isError") and "hit a fault" in self.last["error"]), self.last
        return None if result.get("isError") or self.last.get("status") == "working" else self.last

    async def insist(self, tool, /, **arguments):
        try:
            return await until(lambda: self.attempt(tool, **arguments), RECOVERY_SECONDS, tool)
        except AssertionError as error:
            raise AssertionError(f"{error}: {getattr(self, 'last', None)}") from None

    async def close(self):
        vars(self).pop("_lines", None)
        if self.process:
            self.process.kill()
            await self.process.wait()
        if stream := vars(self).pop("_stream", None):
            await stream.aclose()


def processes_of(home):
    """All that was started for this home and still runs."""
    found = psutil.process_iter(["environ", "name"])
    mine = [each for each in found if (each.info["environ"] or {}).get("BACKLINE_HOME") == str(home.path)]
    return [each for each in mine if is_alive(each.pid)]


class FaultRun:
    def __init__(self, home, studio, device, seed, cleanup):
        self.home, self.device, self.cleanup = home, device, cleanup
        # Two streams, so that the order of faults does not depend on how far the clients get.
        self.random, self.whim = random.Random(seed), random.Random(seed)
        self.musician, self.engineer, self.dj, self.host = self.clients = [Caller(home) for _ in range(4)]
        self.observer, self.page = Caller(home), Caller(home, "page")
        self.versions, self.requests, self.delivered = {}, set(), set()
        self.counts = Counter()
        self.numbers = itertools.count()
        self.frozen = []
        self.start_lexicon(0)
        home.configure(lexicon={"base_url": self.lexicon.url}, speech={"engine": "espeak-ng"})

    def start_lexicon(self, port):
        self.lexicon = self.cleanup.enter_context(
            lexicon_process("--port", port, "--log", self.home.path / "lexicon.log")
        )

    async def change(self, caller):
        code = piece(next(self.numbers))
        if reply := await caller.attempt("set_code", code=code, at=self.whim.choice(["now", "bar"])):
            self.versions[reply["version"]] = code
        return reply

    async def request(self):
        if reply := await self.page.attempt("submit_request", text=f"request {next(self.numbers)}"):
            self.requests.add(reply["id"])
        await self.take_requests()

    async def take_requests(self):
        for request in ((await self.host.attempt("check_requests")) or {}).get("requests", []):
            self.delivered.add(request["id"])
            await self.host.attempt("answer_request", id=request["id"], message="Heard")

    def chores(self):
        engineer, dj, host = self.engineer.attempt, self.dj.attempt, self.host.attempt
        return [
            [lambda: self.change(self.musician), lambda: self.musician.attempt("list_history", filter="bd")],
            [
                lambda: engineer("sc_eval", code="1 + 1", timeout=5),
                lambda: engineer("send_midi", instrument="box", messages=[{"note": 30, "seconds": 0.3}]),
            ],
            [
                lambda: dj("search_tracks", filter={}),
                lambda: dj("create_playlist", name=f"Set {next(self.numbers)}"),
            ],
            [
                self.request,
                self.request,
                lambda: host("dj_speak", text="Hi"),
                lambda: host("listen", seconds=0.5),
            ],
        ]

    async def work(self, chores, enough):
        while not enough.is_set():
            await self.whim.choice(chores)()
            self.counts["calls"] += 1
            await trio.sleep(self.whim.uniform(0.05, 0.4))

    def servers(self):
        return [each.pid for each in processes_of(self.home) if each.info["name"] == "scsynth"]

    async def find_parts(self):
        state = await self.observer.insist("get_session_state")
        pids = {actor["name"].partition(":")[0]: actor["pid"] for actor in state["actors"] if "pid" in actor}
        client = self.random.choice(self.clients).process
        daemon = json.loads((await self.home.cli("status", "--json")).stdout)["pid"]
        pids |= {"browser": pids.get("page"), "daemon": daemon, "lexicon": self.lexicon.pid}
        pids |= {"scsynth": next(iter(self.servers()), None), "client": client and client.pid}
        return {part: psutil.Process(pids[part]) for part in PARTS if pids.get(part) and is_alive(pids[part])}

    async def inject(self, count):
        parts = await self.find_parts()
        parts["disk"] = parts["daemon"]
        while count and parts:
            action, part = self.random.choice(FAULTS)
            with suppress(KeyError, psutil.NoSuchProcess):
                process = parts.pop(part)
                if action == "kill":
                    process.kill()
                    await until(lambda pid=process.pid: not is_alive(pid))
                elif action == "freeze":
                    for each in [process, *(process.children(recursive=True) if part == "browser" else [])]:
                        each.suspend()
                        self.frozen.append((part, each))
                else:  # no file of the daemon's can grow or change
                    process.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
                self.counts[f"{action} {part}"] += 1
                count -= 1
                await trio.sleep(self.random.uniform(0, 0.3))

    def mend(self, parts):
        """What a person would do: thaw, make room on the disk, and open Lexicon again."""
        for part, process in self.frozen:
            with suppress(psutil.NoSuchProcess):
                if part in parts:
                    process.resume()
        if "disk" in parts:
            for process in processes_of(self.home):
                with suppress(psutil.NoSuchProcess):
                    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        if "lexicon" in parts and self.lexicon.poll() is not None:
            self.start_lexicon(urlsplit(self.lexicon.url).port)

    async def mend_most(self):
        await trio.sleep(self.random.uniform(0.1, 0.8))
        left = self.random.choice([*REPLACED_WHEN_FROZEN, *[None] * 12])
        self.mend({*PARTS, "disk"} - {left})

    async def all_is_back(self):
        """Only looks: nothing here would start the music again."""

        async def page_sounds():
            state = await self.observer.insist("get_session_state")
            settled = all(actor["state"] in ("idle", "running", "waiting") for actor in state["actors"])
            return settled and state["playing"] and state["peak_db"] is not None

        try:
            await until(page_sounds, RECOVERY_SECONDS)
            heard = len(self.device.notes)
            await until(lambda: 80 in self.device.notes[heard:], RECOVERY_SECONDS, "the piece reaches MIDI")
            await until(self.supercollider_sounds, RECOVERY_SECONDS)
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.observer.last}") from None
        assert (await self.observer.insist("sc_eval", code="1 + 1"))["result"] == "2"
        await self.observer.insist("library_info")
        await until(lambda: len(self.servers()) == 1, what="one scsynth runs")

    async def supercollider_sounds(self):
        reply = await self.observer.attempt("sc_query", expression="s.numSynths", timeout=10)
        return reply and reply["value"] and reply["value"] > 0

    async def round_of_work(self, faults):
        enough = trio.Event()
        async with trio.open_nursery() as nursery:
            for chores in self.chores():
                nursery.start_soon(self.work, chores, enough)
            await self.inject(faults)
            await self.mend_most()
            enough.set()

    async def round_with_stop(self, faults):
        await self.inject(faults)
        self.mend({"daemon"})
        reply = await self.observer.attempt("stop")
        assert reply and (reply["stopped"] or reply["unconfirmed"]), self.observer.last
        self.counts["stops" if reply["stopped"] else "stops that named something unconfirmed"] += 1
        self.mend({*PARTS, "disk"})
        await self.device.falls_silent()
        notes = len(self.device.notes)
        await self.observer.insist(
            "sc_eval", code="1"
        )  # by when anything that would resume has had its chance
        assert not (await self.observer.insist("get_session_state"))["playing"]
        await self.device.falls_silent()
        assert len(self.device.notes) == notes
        await self.start_music()

    async def start_music(self):
        await self.observer.insist("sc_boot_server")
        await until(lambda: self.change(self.observer), RECOVERY_SECONDS)

    async def go(self, faults, at_once=5):
        await self.observer.insist("sc_boot_server")
        await self.observer.insist("sc_eval", code=f"{TONE}; s.sync")
        await self.start_music()
        await self.all_is_back()
        while (done := sum(self.counts[" ".join(fault)] for fault in FAULTS)) < faults:
            self.counts["rounds"] += 1
            before, began = Counter(self.counts), time.monotonic()
            try:
                play = self.round_with_stop if self.counts["rounds"] % 4 == 2 else self.round_of_work
                await play(min(at_once, faults - done))
                await self.all_is_back()
            finally:
                print(
                    f"{done}: {time.monotonic() - began:.0f} s, {', '.join(self.counts - before)}", flush=True
                )
            self.mend({*PARTS})
            self.frozen.clear()

    async def account(self):
        for version, code in self.versions.items():
            assert (await self.observer.insist("get_code", version=version))["text"] == code
        for client in (self.musician, self.engineer, self.dj, self.observer):
            await client.close()

        async def all_delivered():
            await self.take_requests()
            return self.requests <= self.delivered

        await until(all_delivered, what="every request is delivered")
        await self.host.close()
        await self.home.cli("quit")
        await self.device.falls_silent()
        await until(lambda: not processes_of(self.home), what="no process is left")
        return dict(sorted(self.counts.items())) | {
            "versions": len(self.versions),
            "requests": len(self.requests),
        }


@asynccontextmanager
async def fault_run(home, studio, seed):
    device = await studio.device("box")
    list_instruments(home.path, {"id": "box", "port": "box"})
    with ExitStack() as cleanup:
        run = FaultRun(home, studio, device, int(os.environ.get("FAULT_SEED", seed)), cleanup)
        try:
            yield run
        finally:
            run.mend({*PARTS, "disk"} - {"lexicon"})
            with trio.CancelScope(shield=True):
                for caller in (*run.clients, run.observer, run.page):
                    await caller.close()

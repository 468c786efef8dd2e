"""What four clients and the page ask for during a fault run, and the account of what they were promised."""

import itertools
import random
import time
from contextlib import asynccontextmanager

import trio

from tests.support.caller import RECOVERY_SECONDS, Caller
from tests.support.home import until
from tests.support.supercollider import TONE

HEAVY_SECONDS = 5
# An announcement or a note of the clients' own is over by then, and cannot be taken for the piece.
OWN_SOUND_SECONDS = 1.0


def piece(number):
    return f"""setcps(2)
        kick: s("bd*4").n({number})
        pad: note("a3*2").s("triangle").gain(.3)
        keys: note("{48 + number % 24} 80").midi('box')
        tone: note("e4*2").sc('tone')"""


def heavy_piece(number):
    effects = (".room(.5).roomsize(10)", ".delay(.5).delayfeedback(.7)", "")
    tracks = [
        f'track{n}: note("{48 + n}*2").s("sawtooth").gain(.1).lpf({400 + number % 50 * 40}){effects[n % 3]}'
        for n in range(12)
    ]
    return "\n".join([piece(number), *tracks])


class Workload:
    def __init__(self, home, seed, counts):
        self.counts, self.whim = counts, random.Random(seed)
        self.musician, self.engineer, self.dj, self.host = self.clients = [Caller(home) for _ in range(4)]
        self.page = Caller(home, "page")
        self.callers = [*self.clients, self.page]
        self.versions, self.requests, self.delivered = {}, set(), set()
        self.numbers = itertools.count()
        self._write, self._rested_at = piece, 0

    async def change(self, caller, at=None):
        code = self._write(next(self.numbers))
        if reply := await caller.attempt("set_code", code=code, at=at or self.whim.choice(["now", "bar"])):
            self.versions[reply["version"]] = code
        return reply

    async def start_music(self, caller):
        opening = await caller.send("start")
        await caller.insist("sc_boot_server")
        if not self.versions:  # from then on the definition has to come back by itself
            await caller.insist("sc_eval", code=f"{TONE}; s.sync")
        await caller.reply(opening)
        await until(lambda: self.change(caller), RECOVERY_SECONDS, "the piece is taken")

    async def edit_heavy_piece(self, caller):
        """The musician, if at work, edits it too. A light piece follows, since a busy machine may have
        no room for the heavy one, which is no fault as long as it is reported."""
        self._write, end = heavy_piece, time.monotonic() + HEAVY_SECONDS
        while time.monotonic() < end:
            await self.change(caller, at="now")
            await trio.sleep(0.3)
        self._write = piece
        await until(lambda: self.change(caller, at="now"), RECOVERY_SECONDS, "the light piece is taken")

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
                lambda: host("dj_speak", text="Hi", wait=True),
                lambda: host("listen", seconds=0.5),
            ],
        ]

    @asynccontextmanager
    async def at_work(self):
        async def work(chores):
            while not enough.is_set():
                await self.whim.choice(chores)()
                self.counts["calls"] += 1
                await trio.sleep(self.whim.uniform(0.05, 0.4))

        enough = trio.Event()
        async with trio.open_nursery() as nursery:
            for chores in self.chores():
                nursery.start_soon(work, chores)
            yield
            enough.set()
        self._rested_at = time.monotonic()

    async def own_sounds_end(self):
        await trio.sleep(max(self._rested_at + OWN_SOUND_SECONDS - time.monotonic(), 0))

    async def account(self, observer):
        """Every version that was acknowledged is kept, and every request reaches a client."""
        for version, code in self.versions.items():
            assert (await observer.insist("get_code", version=version))["text"] == code
        for client in (self.musician, self.engineer, self.dj, observer):
            await client.close()

        async def all_delivered():
            await self.take_requests()
            return self.requests <= self.delivered

        await until(all_delivered, what="every request is delivered")
        await self.host.close()

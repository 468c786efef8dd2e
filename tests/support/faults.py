"""The whole rig under several clients, while its parts are killed and frozen in a seeded order.

It is judged at the outputs: the page at a null sink, and scsynth and MIDI through JACK.
"""

import itertools
import os
import random
import resource
import time
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, suppress
from urllib.parse import urlsplit

import psutil
import trio

from tests.support.actor_states import StatesReached, every_state
from tests.support.caller import RECOVERY_SECONDS
from tests.support.caller import Caller as Caller
from tests.support.claims import Claims
from tests.support.home import processes_of, until
from tests.support.lexicon import lexicon_process
from tests.support.outputs import Stop, recorded_outputs
from tests.support.parts import Parts
from tests.support.traps import Traps
from tests.support.wall_clock import wall_clock
from tests.support.window import desktop
from tests.support.workload import Workload

PARTS = ("browser", "sclang", "scsynth", "midi", "lexicon", "client", "daemon")
FAULTS = [
    *itertools.product(("kill", "freeze"), PARTS),
    ("fill", "disk"),
    ("set back", "clock"),
    ("take away", "JACK"),
    ("edit", "heavy piece"),
]
# A frozen one of these is sometimes left so, for Backline to notice and replace.
REPLACED_WHEN_FROZEN = ("browser", "sclang", "midi")
CLOCK_STEP_SECONDS = 120
JACK_AWAY_SECONDS = 3


class FaultRun:
    def __init__(self, home, outputs, seed, cleanup):
        self.home, self.outputs, self.cleanup = home, outputs, cleanup
        # The clients have a stream of their own, so the order of faults does not depend on how far they get.
        self.random = random.Random(seed)
        self.counts, self.states = Counter(), StatesReached()
        self.workload = Workload(home, seed, self.counts)
        self.observer, self.terminal = Caller(home), Caller(home, "cli")
        self.parts, self.traps = Parts(home), Traps(home)
        self.clock = cleanup.enter_context(wall_clock(home))
        self.claims = Claims(home, outputs.page)
        self.faults_due, self.states_due = [], []
        self.jack_left_at = None
        self.start_lexicon(0)
        home.configure(lexicon={"base_url": self.lexicon.url}, speech={"engine": "espeak-ng"})

    def start_lexicon(self, port):
        self.lexicon = self.cleanup.enter_context(
            lexicon_process("--port", port, "--log", self.home.path / "lexicon.log")
        )

    def next_faults(self, count):
        """Every fault comes once before any comes again, and a round does one thing to a part."""
        chosen = {}
        while len(chosen) < count:
            if fault := next((each for each in self.faults_due if each[1] not in chosen), None):
                self.faults_due.remove(fault)
                chosen[fault[1]] = fault
            else:
                self.faults_due += self.random.sample(FAULTS, len(FAULTS))
        # Edits need a daemon that answers, so they come first.
        return sorted(chosen.values(), key=lambda fault: fault[0] != "edit")

    async def inject(self, count):
        client = self.random.choice(self.workload.clients).process
        status = await self.terminal.insist("daemon_status")
        processes = self.parts.find(status, lexicon=self.lexicon.pid, client=client and client.pid)
        for action, part in self.next_faults(count):
            if part in PARTS and part not in processes:
                continue
            if action == "kill":
                await self.parts.kill(processes[part])
            elif action == "freeze":
                self.parts.freeze(part, processes[part])
            elif action == "fill":  # no file of the daemon's can grow or change
                with suppress(psutil.NoSuchProcess):
                    processes["daemon"].rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            elif action == "set back":
                self.clock.set(self.clock.ahead - CLOCK_STEP_SECONDS)
            elif action == "take away":
                self.outputs.take_jack_away()
                self.jack_left_at = trio.current_time()
            else:
                await self.workload.edit_heavy_piece(self.observer)
            self.counts[f"{action} {part}"] += 1
            await trio.sleep(self.random.uniform(0, 0.3))

    async def mend(self, left_frozen=None):
        """What a person would do: thaw, make room on the disk, and start Lexicon and JACK again."""
        self.parts.thaw(but=left_frozen)
        for process in processes_of(self.home):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        if self.lexicon.poll() is not None:
            self.start_lexicon(urlsplit(self.lexicon.url).port)
        if self.jack_left_at:
            await trio.sleep_until(self.jack_left_at + JACK_AWAY_SECONDS)
            await self.outputs.bring_jack_back()
            self.jack_left_at = None

    async def all_is_back(self):
        """Only looks and listens: nothing here would start the music again."""

        async def has_settled():
            state = await self.observer.insist("get_session_state")
            resting = ("idle", "running", "waiting")
            return state["playing"] and all(actor["state"] in resting for actor in state["actors"])

        try:
            await until(has_settled, RECOVERY_SECONDS, "the state says that the piece plays")
            await self.workload.own_sounds_end()
            await self.outputs.all_sound(within=RECOVERY_SECONDS)
        except AssertionError as error:
            raise AssertionError(f"{error}: {await self.observer.attempt('get_session_state')}") from None
        assert (await self.observer.insist("sc_eval", code="1 + 1"))["result"] == "2"
        await self.observer.insist("library_info")
        await until(lambda: len(self.parts.servers()) == 1, what="one scsynth runs")

    async def round_of_work(self, faults):
        async with self.claims.checked():
            async with self.workload.at_work():
                await self.inject(faults)
                await trio.sleep(self.random.uniform(0.1, 0.8))
                await self.mend(left_frozen=self.random.choice([*REPLACED_WHEN_FROZEN, *[None] * 12]))
            await self.all_is_back()

    async def round_with_stop(self, faults):
        await self.inject(faults)
        self.parts.thaw(only="daemon")
        stop = Stop.of(self.observer, await self.observer.attempt("stop"))
        await self.mend()
        await self.stays_stopped(stop)

    async def round_with_stop_in_state(self, actor, state):
        """A crashing actor is sometimes left so through the stop. Then it has to be named, if it sounds."""
        await self.traps.bring(self.terminal, actor, state)
        self.states.add(await self.terminal.insist("daemon_status"))
        if state == "waiting" or (state != "starting" and self.random.random() < 0.75):
            self.traps.clear()
        call = await self.observer.send("stop")
        if state == "starting":
            await trio.sleep(self.random.uniform(0.01, 0.2))
            self.traps.clear()
        stop = Stop.of(self.observer, await self.observer.reply(call))
        self.traps.clear()
        # A stop does not start an actor that makes no sound, and one that has failed waits to be asked.
        actors = (await self.terminal.insist("daemon_status"))["actors"]
        if stop.named or any(each["state"] == "failed" for each in actors):
            await self.observer.insist("restart_device", name=actor)
        await self.stays_stopped(stop)

    async def stays_stopped(self, stop):
        self.counts["stops that named something unconfirmed" if stop.named else "stops"] += 1
        await self.observer.insist(
            "sc_eval", code="1"
        )  # by when anything that would resume has had its chance
        await self.outputs.assert_stopped(stop)
        assert not (await self.observer.insist("get_session_state"))["playing"]
        await self.workload.start_music(self.observer)
        await self.all_is_back()

    async def begin(self):
        """The first stop finds every actor idle."""
        await self.home.cli("restart")
        self.states.add(await self.terminal.insist("daemon_status"))
        await self.outputs.assert_stopped(
            Stop.of(self.terminal, await self.terminal.attempt("stop")), watch=0
        )
        await self.workload.start_music(self.observer)
        await self.all_is_back()

    async def play_round(self, play, *arguments):
        self.counts["rounds"] += 1
        before, began = Counter(self.counts), time.monotonic()
        try:
            await play(*arguments)
        finally:
            done = f"{play.__name__}{arguments}: {', '.join(self.counts - before)}"
            print(f"{self.counts['rounds']}: {time.monotonic() - began:.0f} s, {done}", flush=True)
        self.parts.thaw()

    async def go(self, faults, at_once=5):
        await self.begin()
        for turn in itertools.count():
            if (left := faults - sum(self.counts[" ".join(fault)] for fault in FAULTS)) <= 0:
                return
            await self.play_round(
                self.round_with_stop if turn % 4 == 1 else self.round_of_work, min(at_once, left)
            )
            if turn % 2 == 0:
                await self.stop_in_next_state()

    async def stop_in_next_state(self):
        if not self.states_due:
            actors = (await self.terminal.insist("daemon_status"))["actors"]
            self.states_due = every_state(self.random, sorted(actor["name"] for actor in actors))
        await self.play_round(self.round_with_stop_in_state, *self.states_due.pop())

    async def account(self):
        await self.claims.caller.close()
        await self.workload.account(self.observer)
        await self.home.cli("quit")
        await self.outputs.assert_stopped(Stop(time.monotonic()), watch=0.3)
        await until(lambda: not processes_of(self.home), what="no process is left")
        print(self.states.table())
        totals = {"versions": len(self.workload.versions), "requests": len(self.workload.requests)}
        return dict(sorted(self.counts.items())) | totals | {"dropouts reported": self.claims.reported}


@asynccontextmanager
async def fault_run(home, studio, seed, has_window=False):
    async with recorded_outputs(home, studio) as outputs:
        with ExitStack() as cleanup:
            run = FaultRun(home, outputs, int(os.environ.get("FAULT_SEED", seed)), cleanup)
            if has_window:
                cleanup.enter_context(desktop(home))
            try:
                yield run
            finally:
                run.parts.thaw()
                with trio.CancelScope(shield=True):
                    for caller in (*run.workload.callers, run.observer, run.terminal, run.claims.caller):
                        await caller.close()

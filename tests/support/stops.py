"""Stops at seeded random moments, amid restarts, kills and freezes, judged at the outputs."""

import json
import random
import re
import time
from contextlib import ExitStack, asynccontextmanager

import trio

from tests.support.caller import Caller
from tests.support.home import until
from tests.support.outputs import Stop, recorded_outputs
from tests.support.parts import Parts
from tests.support.stop_ledger import Ledger
from tests.support.stop_sounds import Sounds
from tests.support.supercollider import TONE
from tests.support.window import desktop, press

LIGHT_ACTORS = ("piece", "transport", "midi", "midi:box", "osc", "samples")
LIGHT_ACTORS += ("speech", "show", "requests", "ear", "export")
PROCESSES = {"browser": "page", "sclang": "sclang", "scsynth": "sclang", "midi": "midi", "daemon": None}
# How many of a thousand stops meet each. What takes seconds to come back from is rarer.
MIX = {
    ("nothing", ""): 378,
    **{("restart_device", actor): 40 for actor in LIGHT_ACTORS},
    ("restart_device", "library"): 10,
    ("restart_device", "page"): 30,
    ("restart_device", "sclang"): 10,
    ("restart", "daemon"): 12,
    **{(action, part): 10 for action in ("kill", "freeze") for part in PROCESSES},
    ("kill", "midi"): 20,
    ("kill", "daemon"): 20,
}
# The least for which all outputs are watched. It is longer than the page and sclang schedule ahead.
WATCH_SECONDS = {"short": 0.3, "long": 1.5}


def is_light(action, part):
    """Whether the browser, sclang and the daemon all stay up."""
    return action == "nothing" or (action == "restart_device" and part not in ("page", "sclang"))


def draw(shuffler, count):
    """`count` disturbances in the proportions of MIX, shuffled."""
    deck = [disturbance for disturbance, share in MIX.items() for _ in range(share)]
    drawn = [deck[int((index + shuffler.random()) * len(deck) / count)] for index in range(count)]
    return shuffler.sample(drawn, count)


class StopRun:
    def __init__(self, home, outputs, seed, has_window):
        self.home, self.outputs, self.seed, self.has_window = home, outputs, seed, has_window
        self.performer, self.host, self.terminal = Caller(home), Caller(home), Caller(home, "cli")
        self.parts, self.ledger = Parts(home), Ledger(outputs)
        self.is_awake = False

    async def go(self, disturbances):
        began = time.monotonic()
        for number, (action, part) in enumerate(disturbances):
            # A stream for each round, so that one that goes wrong does not change the later ones.
            self.random, round_began = random.Random(f"{self.seed} {number}"), time.monotonic()
            self.ledger.rounds.append([])
            try:
                await self.round(Sounds(self.random, number), action, part)
            except* Exception as errors:
                self.ledger.fail("the round broke off", repr(errors.exceptions)[:600])
                await self.start_afresh()
            self.ledger.counts[f"seconds spent amid {action}"] += time.monotonic() - round_began
            if number % 25 == 24:
                failed = len(self.ledger.failures)
                print(f"{number + 1} stops, {time.monotonic() - began:.0f} s, {failed} failures", flush=True)
        if not self.is_awake:
            await self.wake_all()
        await trio.sleep(WATCH_SECONDS["short"])
        await self.ledger.judge(self.outputs.by_name)
        print(f"Seed {self.seed}, {time.monotonic() - began:.0f} s:\n{self.ledger.summary()}", flush=True)

    async def start_afresh(self):
        self.parts.thaw()
        self.ledger.forget()
        await self.home.cli("hush", check=False)
        await self.home.cli("quit", check=False)
        await self.close()
        self.is_awake = False

    async def close(self):
        for caller in (self.performer, self.host, self.terminal):
            await caller.close()

    async def round(self, sounds, action, part):
        ledger, amid = self.ledger, f"{action} {part}".strip()
        playing, in_flight = sounds.playing(PROCESSES.get(part)), sounds.in_flight()
        is_show = playing[0].tool == "queue_pieces"
        route = self.choose_route(action, part)
        used = {name for sound in playing + in_flight for name in sound.outputs}
        if not self.is_awake:
            await self.wake_all()
        await ledger.judge(used)

        began = time.monotonic()
        await self.play(playing)
        await trio.sleep(self.random.uniform(0, 1.2 if is_show else 0.13))
        stop, calls = await self.stop_amid(action, part, route, in_flight)
        ledger.note(f"named {stop.named}" if stop.named else "confirmed")
        window = "window" if self.has_window else "headless"
        ledger.counts.update(["stops", f"stops by {route}", f"stops amid {amid}", f"stops, {window}"])
        ledger.counts.update({f"stops of {sound.tool}" for sound in playing + in_flight})

        await ledger.watch(stop, used, amid)
        for call in calls:
            await self.performer.reply(call)
        watch = WATCH_SECONDS["short" if is_light(action, part) and not is_show else "long"]
        await trio.sleep(max(stop.answered_at + watch - time.monotonic(), 0))
        if strays := {note for _, note in self.outputs.midi.note_ons(began)} - set(sounds.notes):
            ledger.fail("notes of an earlier round", sorted(strays))
        self.is_awake = is_light(action, part) and not stop.named
        if is_show:  # only the person can end a show, and until then sclang is closed to clients
            await self.performer.insist("get_set_list")  # which starts a daemon, if hush left none
            await ledger.judge(self.outputs.by_name)
            await self.terminal.insist("stop")
            await ledger.watch(Stop(self.terminal.answered_at), self.outputs.by_name, amid)

    async def stop_amid(self, action, part, route, in_flight):
        """Returns the stop, and the calls whose replies are still to be read."""
        amid, status = f"{action} {part}".strip(), await self.terminal.insist("daemon_status")
        process = self.parts.find(status).get(part) if action in ("kill", "freeze") else None
        calls = await self.ask_without_waiting(in_flight, settle=route != "shim" or part == "daemon")
        async with trio.open_nursery() as nursery:
            calls += await self.disturb(action, part, process, status, nursery)
            longest = [0.002, 0.01, 0.1] if is_light(action, part) else [0.01, 0.1, 0.5, 1.5]
            await trio.sleep(pause := self.random.uniform(0.001, self.random.choice(longest)))
            self.ledger.note(f"{amid}, and {pause * 1000:.0f} ms later a stop by {route}")
            stop = await {"shim": self.by_shim, "hush": self.by_hush, "page": self.by_page}[route](amid)
            self.parts.thaw()
        return stop, calls

    def choose_route(self, action, part):
        """The page's own stop names nothing, so it is tried only where nothing needs naming."""
        if (action, part) == ("kill", "daemon") and self.has_window:
            return self.random.choice(["shim", "hush", "page"])
        light = is_light(action, part)
        by_page = 20 if self.has_window and light and not part.startswith("midi") else 0
        return self.random.choices(["shim", "hush", "page"], [70, 8 if light else 50, by_page])[0]

    async def wake_all(self):
        """Nothing here asks for sound, so the outputs are still watched while their parts come back."""
        opening = await self.performer.send("start")
        await self.performer.insist("sc_boot_server")
        await self.performer.insist("sc_eval", code=f"{TONE}; s.sync", timeout=40)
        await self.performer.reply(opening)
        self.is_awake = True

    async def play(self, playing):
        since = time.monotonic()
        for sound in playing:
            self.ledger.note(f"{sound.label} plays on {'+'.join(sound.outputs)}")
            if sound.tool == "queue_pieces":
                await self.host.insist("start_session")
            caller = self.host if sound.tool == "queue_pieces" else self.performer
            await caller.insist(sound.tool, **sound.arguments)
        await self.outputs.all_sound({name for sound in playing for name in sound.outputs}, 30, since)

    async def ask_without_waiting(self, sounds, settle):
        """With `settle`, the daemon has the calls for certain, so that the stop is the later of the two."""
        calls = []
        for sound in sounds:
            self.ledger.note(f"{sound.label} for {'+'.join(sound.outputs)} is in flight")
            calls.append(await self.performer.send(sound.tool, **sound.arguments))
        if calls and settle:
            await self.performer.attempt("list_history", limit=1)
        return calls

    async def disturb(self, action, part, process, status, nursery):
        """Returns the calls that it leaves in flight."""
        if action == "restart_device":
            names = [actor["name"] for actor in status["actors"]]
            name = part if part in names else next((each for each in names if each.startswith(part)), "midi")
            return [await self.performer.send("restart_device", name=name)]
        if action == "restart":
            starts = len(self.home.daemon_pids())
            nursery.start_soon(lambda: self.home.cli("restart", check=False))
            # The command takes a while to start, and the stop is to land in the restart itself.
            await until(lambda: self.restart_has_begun(starts), what="the daemon restarts")
        elif action != "nothing":
            assert process, f"{part} has no process, though it sounds: {status}"
            if action == "kill":
                await self.parts.kill(process)
            else:
                self.parts.freeze(part, process)
        return []

    async def restart_has_begun(self, starts):
        return not await self.terminal.attempt("daemon_status") or len(self.home.daemon_pids()) > starts

    async def by_shim(self, amid):
        call = await self.performer.send("stop")
        if amid == "freeze daemon":  # a client has no way past a frozen daemon
            await trio.sleep(self.random.uniform(0.1, 1))
            self.parts.thaw()
        reply = await self.performer.reply(call)
        if not reply and amid.endswith("daemon"):
            self.ledger.counts["stops that were told to try again, as the daemon went away"] += 1
            reply = await self.performer.attempt("stop")
        return Stop.of(self.performer, reply)

    async def by_hush(self, amid):
        done = await self.home.cli("hush", check=False)
        answered_at = time.monotonic()
        named = dict(re.findall(r"^  (\S+): (.*)", done.stderr, re.MULTILINE))
        assert bool(named) == bool(done.returncode), f"hush: {done.stdout} {done.stderr}"
        return Stop(answered_at, named)

    async def by_page(self, amid):
        """The page shows no reply, so the line that the daemon logs for the call stands for it."""
        with (self.home.path / "logs" / "backline.jsonl").open() as log:
            log.seek(0, 2)
            await press(self.home, "ctrl+period")
            if amid == "kill daemon":
                return await self.page_stops_alone()
            await until(lambda: any(map(is_stop_by_page, log.readlines())), 10, "the page calls stop")
        return Stop(time.monotonic())

    async def page_stops_alone(self):
        """With no daemon there is no reply either. The next daemon must not bring anything back."""
        for output in self.outputs.by_name.values():
            await output.until_silence(0.3, within=5)
        stop = Stop(time.monotonic())
        await self.performer.insist("get_session_state")
        await trio.sleep(WATCH_SECONDS["long"])
        return stop


def is_stop_by_page(line):
    entry = json.loads(line) if line.endswith("\n") else {}
    return (entry.get("tool"), entry.get("client")) == ("stop", "page")


@asynccontextmanager
async def stop_run(home, studio, seed, has_window):
    home.configure(speech={"engine": "espeak-ng"})
    with ExitStack() as cleanup:
        async with recorded_outputs(home, studio) as outputs:
            if has_window:
                cleanup.enter_context(desktop(home))
            run = StopRun(home, outputs, seed, has_window)
            try:
                yield run
            finally:
                run.parts.thaw()
                with trio.CancelScope(shield=True):
                    await run.close()

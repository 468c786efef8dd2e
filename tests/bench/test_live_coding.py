"""How fast a change is checked, takes over and is heard, and the long forms of the live-coding tests.

The baselines are the figures of a Strudel server that polls its page, which does not run here.
"""

import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
import trio

from tests.bench.report import report, spread
from tests.support.page import FLAGS, events_until, logged, model_and_tab, sounding, state_when, x_display
from tests.web.test_timing import STEPS, change_on_the_bar

POLLING_MS = 505
POLLING_TO_SOUND_MS = 750
DRUMS = ["bd*4", "bd(3,8)", "~ sd", "hh*8", "[~ oh]*2"]
NOTES = ["c2", "eb2", "f2", "g2", "bb2", "c3", "eb3", "g3"]


def piece(lines, seed):
    """A different piece for each seed, of the kinds of track that people write."""
    pick = random.Random(seed)
    kinds = [
        lambda: f's("{pick.choice(DRUMS)}").gain("{pick.random():.2f} .3")',
        lambda: (
            f'note("<{" ".join(pick.sample(NOTES, 4))}>*2").s("sawtooth").lpf(sine.range(300, 900).slow(4))'
        ),
        lambda: (
            f'n("{pick.randrange(7)} [2 4] ~ <5 6>").scale("C4:minor").s("triangle").sometimes(x => x.rev())'
        ),
    ]
    return "\n".join(f"t{line}: {kinds[line % 3]()}.postgain({1 / lines:.3f})" for line in range(lines))


async def timed(call):
    began = time.perf_counter()
    reply = await call
    return (time.perf_counter() - began) * 1000, reply


@pytest.mark.parametrize(("lines", "target_ms"), [(3, 50), (100, 250)])
async def test_set_code_to_active(home, lines, target_ms):
    async with home.model() as model:
        await model.call("set_code", code=piece(lines, 0))
        before = await state_when(model, lambda state: state["bar"] > 1)
        times = []
        for seed in range(1, 31):
            milliseconds, reply = await timed(model.call("set_code", code=piece(lines, seed)))
            assert reply["status"] == "playing"
            times.append(milliseconds)
            await trio.sleep(0.5)
        late = (await model.call("get_session_state"))["late_events"] - before["late_events"]
    print(f"\n{late} live events lost")
    report(f"set_code to active, {lines} lines", "ms", times, [POLLING_MS], target_ms / POLLING_MS)
    assert late == 0


async def test_first_sound_and_silence(home):
    """From a reading of the audio clock just before the call, to the sample, before the sound card."""
    loud = 'note("a5*128").s("sine").gain(1)'
    from_silence, while_playing, to_silence = [], [], []

    async def heard_after(tool, **arguments):
        since = await tab.mark()
        await model.call(tool, **arguments)
        heard = await tab.hear(0.6, since)
        return np.flatnonzero(np.abs(heard.samples) > 0.05) / heard.rate * 1000

    async with model_and_tab(home) as (model, tab):
        for _ in range(20):
            from_silence.append((await heard_after("set_code", code=loud))[0])
            await heard_after("set_code", code='s("hh*8").postgain(.01)')
            while_playing.append((await heard_after("set_code", code=loud))[0])
            to_silence.append(max(await heard_after("stop"), default=0))
    report(
        "set_code to sound, from silence",
        "ms",
        from_silence,
        [POLLING_TO_SOUND_MS],
        150 / POLLING_TO_SOUND_MS,
    )
    report(
        "set_code to sound, while playing",
        "ms",
        while_playing,
        [POLLING_TO_SOUND_MS],
        350 / POLLING_TO_SOUND_MS,
    )
    report("stop to silence in the page", "ms", to_silence, [150], 30 / 150)


async def test_bad_code_fails_within_two_seconds_and_costs_no_event(home):
    bad = ['while(true){};s("bd")', 's("hh").fast(1e7)', 's("bd").fmap(v=>v.a.b)', "setcps(2);nope()"]
    bad += [
        'note("c" "e")',
        's("nosuchsound")',
        's("bd!100000000")',
        "run(1e8)",
        "await new Promise(() => {})",
    ]
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=logged('s("hh*64")'))
        for code in bad:
            milliseconds, _ = await timed(model.refused("set_code", code=code))
            print(f"\n{code}: refused in {milliseconds:.0f} ms", end="")
            assert milliseconds < 2000
        state = await model.call("get_session_state")
        bar = int(state["bar"]) + 1
        assert [event["bar"] * 64 for event in await events_until(tab, bar)] == list(range(bar * 64))
        assert state["cps"] == 0.5


async def test_a_hundred_changes_on_the_bar(home):
    async with model_and_tab(home) as (model, tab):
        events = await change_on_the_bar(model, tab, 100)
    print(f"\n{len(events)} events over 100 changes")
    assert [round(event["bar"] * STEPS) for event in events] == list(range(len(events)))


async def test_a_killed_browser_is_back_within_five_seconds(home):
    seconds = []
    async with home.model() as model:
        await model.call("set_code", code='s("bd*4")')
        for _ in range(6):
            await sounding(model)
            psutil.Process((await home.actor("page"))["pid"]).kill()
            began = time.perf_counter()
            await model.news_of("resumed")
            await state_when(model, lambda state: state["playing"])
            seconds.append(time.perf_counter() - began)
    print(
        f"\nkill -9 of the browser to playing: median {spread(seconds)[0]:.2f} s, worst {max(seconds):.2f} s"
    )
    assert max(seconds) < 5


async def test_a_hidden_silent_tab_keeps_time(home, tmp_path):
    """In a browser with no automation and none of Backline's flags against throttling."""
    home.configure(page={"browser": "none"})
    with x_display() as display:
        command = [
            shutil.which("chromium"),
            *FLAGS,
            "--no-sandbox",
            "--no-first-run",
            f"--user-data-dir={tmp_path}",
        ]
        command.append("--autoplay-policy=no-user-gesture-required")
        quiet = {"env": home.process_env | {"DISPLAY": display}, "stderr": subprocess.DEVNULL}
        async with home.model() as model:
            browser = await trio.lowlevel.open_process(
                [*command, (await model.call("start"))["url"]], **quiet
            )
            try:
                await state_when(model, lambda state: state["started"])
                await model.call("set_code", code='s("hh*32").postgain(0)')
                await trio.run_process([*command, "about:blank"], **quiet)
                await trio.sleep(75)
                hidden = await model.call("get_session_state")
                await model.call("set_code", code='s("hh*32").postgain(document.hidden === true ? 1 : 0)')
                await sounding(model)
            finally:
                browser.terminate()
                await browser.wait()
    print(f"\nhidden for 75 s: {hidden['late_events']} events lost, at bar {hidden['bar']}")
    assert hidden["late_events"] == 0 and hidden["bar"] > 37 and hidden["error"] is None


async def test_history_at_a_hundred_thousand_versions(home):
    async with home.model() as model:
        await model.call("list_history")
        with closing(sqlite3.connect(home.path / "data" / "backline.db")) as db, db:
            start = time.time() - 6_000_000
            rows = ((start + seed * 60, f"take {seed}", piece(6, seed)) for seed in range(100_000))
            db.executemany(
                "INSERT INTO versions (created, origin, label, code) VALUES (?, 'client', ?, ?)", rows
            )
            db.execute("UPDATE played SET seconds = abs(random() % 1000)")
        week = time.strftime("%Y-%m-%d", time.localtime(start + 604_800))
        filters = ["sawtooth", "take 4242", "no such text", "zq", "e", "eb3 c2 g3", 'gain("0.77', "C4:MINOR"]
        queries = [{"filter": text, "sort": sort} for text in filters for sort in ("newest", "played")]
        queries += [
            {"filter": "bd(3", "until": week},
            {"filter": "bd", "favorites": True},
            {"since": week, "until": week, "sort": "played"},
        ]
        medians = []
        for query in queries:
            medians.append(
                spread([(await timed(model.call("list_history", **query)))[0] for _ in range(9)])[0]
            )
            print(f"\n{query}: {medians[-1]:.1f} ms", end="")
    assert max(medians) < 20

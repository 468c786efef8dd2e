"""MIDI's timing, through the shim and the page: .venv/bin/pytest -s tests/bench/test_midi.py

Arrivals are stamped by a JACK client, and so snap to the server's period of 5.3 ms.
"""

import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import asynccontextmanager

import httpx
import numpy as np
import psutil
import pytest
import trio
from trio_websocket import open_websocket_url

from backline.actors.runtime.lines import Lines
from tests.bench.report import report, spread
from tests.support.library_data import random_library
from tests.support.library_files import rekordbox_text
from tests.support.midi import TICK, comes_to, hanging, is_note_on, list_instruments
from tests.support.midi import studio as studio
from tests.support.page import FLAGS, model_and_tab

WEB_MIDI_RUNS_ON_MS = 150
DRIFT_MINUTES = float(os.environ.get("DRIFT_MINUTES", 10))


def lateness_of_a_thread(megabytes, seconds):
    """The baseline: a sending thread in the process that parses the library."""
    tracks = random_library(1000)["tracks"]
    library = json.dumps(tracks * (megabytes * 1_000_000 // len(json.dumps(tracks))))
    lateness = []

    def send():
        start = time.monotonic()
        for index in range(32 * seconds):
            time.sleep(max(start + index / 32 - time.monotonic(), 0))
            lateness.append((time.monotonic() - start - index / 32) * 1000)

    thread = threading.Thread(target=send)
    thread.start()
    while thread.is_alive():
        json.loads(library)
        time.sleep(0.3)
    return lateness


async def test_lateness_while_a_library_loads(home, studio, tmp_path):
    sample = rekordbox_text(random_library(1000, 6)["tracks"])
    source = tmp_path / "library.xml"
    source.write_text(rekordbox_text(random_library(1000 * 31_000_000 // len(sample), 6)["tracks"]))
    home.configure(library={"source": source})
    baseline = lateness_of_a_thread(30, 10)
    box = await studio.device("Box")
    async with home.model() as model:
        await model.call("set_code", code="""note("c3*64").midi('Box')""")
        child = psutil.Process((await home.actor("midi:Box:in"))["pid"])
        began, cpu, loads = time.monotonic(), sum(child.cpu_times()[:2]), 0
        while time.monotonic() - began < 30:
            await model.call("restart_device", name="library")
            await model.call("search_tracks", limit=1)
            loads += 1
        cpu = (sum(child.cpu_times()[:2]) - cpu) / (time.monotonic() - began)
        described = await model.call("get_midi_instruments", instrument="Box")
        ours, real_time = described["lateness_ms"], os.sched_getscheduler(child.pid) == os.SCHED_FIFO
    print(f"\n{loads} loads of {source.stat().st_size / 1e6:.0f} MB; {ours}; dropped {described['dropped']}")
    print(f"The child: {cpu:.1%} of a core, JACK's threads included; real-time priority: {real_time}")
    print(f"Longest gap, planned 31.25 ms: {np.diff(box.times_of(is_note_on)).max() * 1000:.1f} ms")
    report("Lateness of notes", "ms", [ours["median"]], baseline, at_most=0.5)
    assert (ours["median"] <= 0.25, ours["p99"] <= 3, described["dropped"]) == (True, True, 0)


async def test_stop_to_the_last_message(home, studio):
    box = await studio.device("Box")
    list_instruments(home.path, {"id": "box", "port": "Box", "clock": True})
    delays = []
    async with home.model() as model:
        for _ in range(20):
            box.forget()
            await model.call("set_code", code="""note("[c3,e3,g3]*16").clip(3).midi('box')""")
            await box.gets(is_note_on, times=12)
            began = time.monotonic()
            await model.call("stop")
            await trio.sleep(0.4)
            assert not hanging(box.messages)
            delays.append((box.timed[-1][0] - began) * 1000)
    report(
        "stop to the last MIDI message", "ms", delays, [WEB_MIDI_RUNS_ON_MS], at_most=30 / WEB_MIDI_RUNS_ON_MS
    )


@asynccontextmanager
async def plain_browser(url, profile):
    """A Chromium with a window and its usual throttling, both of which Playwright takes away.

    Yields a function that opens another tab in front, and returns the page's `visibilityState`.
    """
    reading, writing = os.pipe()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    xvfb = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp"]
    processes = [await trio.lowlevel.open_process(xvfb, pass_fds=[writing], **quiet)]
    os.close(writing)

    async def hide():
        port = (profile / "DevToolsActivePort").read_text().split()[0]
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as devtools:
            page = next(each for each in (await devtools.get("/json")).json() if each["type"] == "page")
            await devtools.put("/json/new?about:blank")
        await trio.sleep(2)
        async with open_websocket_url(page["webSocketDebuggerUrl"]) as socket:
            question = {
                "id": 1,
                "method": "Runtime.evaluate",
                "params": {"expression": "document.visibilityState"},
            }
            await socket.send_message(json.dumps(question))
            return json.loads(await socket.get_message())["result"]["result"]["value"]

    try:
        async with trio.lowlevel.FdStream(reading) as stream:
            # The whole line: Xvfb writes its end apart, and dies if the pipe has closed by then.
            env = os.environ | {"DISPLAY": f":{int(await anext(Lines(stream, 10)))}"}
        flags = [
            *FLAGS,
            "--no-first-run",
            "--autoplay-policy=no-user-gesture-required",
            "--remote-debugging-port=0",
        ]
        flags += [f"--user-data-dir={profile}", *(["--no-sandbox"] if os.getuid() == 0 else [])]
        processes.append(
            await trio.lowlevel.open_process([shutil.which("chromium"), *flags, url], env=env, **quiet)
        )
        yield hide
    finally:
        for process in reversed(processes):
            process.terminate()
            await process.wait()


async def test_a_hidden_tab_for_a_minute(home, studio, tmp_path):
    box = await studio.device("Box")
    list_instruments(home.path, {"id": "box", "port": "Box", "clock": True})
    home.configure(page={"browser": "none"})
    async with (
        home.model() as model,
        plain_browser((await model.call("start"))["url"], tmp_path / "profile") as hide,
    ):
        await comes_to(home, "page", "running")
        await model.call("set_code", code="""setcpm(130/4)\nnote("c3*16").midi('box')""")
        assert await hide() == "hidden"
        box.forget()
        await trio.sleep(65)
        notes, ticks = np.array(box.times_of(is_note_on)), np.array(box.times_of(TICK))
    gaps, step = np.diff(notes) * 1000, 60_000 / 130 / 4
    rate = 1 / np.polyfit(np.arange(len(ticks)), ticks, 1)[0]
    print(f"\nHidden: {len(notes)} notes, {step:.1f} ms apart: mean {gaps.mean():.2f}, SD {gaps.std():.2f}")
    print(f"from {gaps.min():.1f} to {gaps.max():.1f}; {rate:.3f} ticks a second")
    assert len(notes) > 64_000 / step
    assert np.abs(gaps - step).max() < step / 2
    assert abs(rate - 52) < 0.05


@pytest.mark.timeout(60 * DRIFT_MINUTES + 120)
async def test_offset_from_the_page(home, studio):
    box = await studio.device("Box")
    code = """setcps(1)\npage: note("a5").s("square").clip(.1)\nmidi: note("c3").clip(.1).midi('Box')"""
    offsets = []
    async with model_and_tab(home) as (model, tab):

        async def audio_clock_zero():
            """When the audio clock's zero was heard, by the quickest of several round trips."""
            script = """() => { const stamp = __ear.context.getOutputTimestamp();
                return stamp.contextTime + (performance.now() - stamp.performanceTime) / 1000 }"""

            def trips(page):
                frame = page.query_selector("iframe.stage").content_frame()
                return [(time.monotonic(), frame.evaluate(script), time.monotonic()) for _ in range(30)]

            before, heard, after = min(await tab.do(trips), key=lambda each: each[2] - each[0])
            return (before + after) / 2 - heard

        await model.call("set_code", code=code)
        began = time.monotonic()
        while time.monotonic() - began < 60 * DRIFT_MINUTES:
            box.forget()
            mark = await tab.mark()
            sound = await tab.hear(5, mark)
            onsets = sound.onsets(level=0.01) + mark / sound.rate + await audio_clock_zero()
            await trio.sleep(1)
            notes = np.array(box.times_of(is_note_on))
            offsets.append(np.median([min(notes - each, key=abs) for each in onsets[1:]]) * 1000)
    share = max(len(offsets) // 10, 1)
    first, last = np.median(offsets[:share]), np.median(offsets[-share:])
    print(f"\nMIDI after the page: {first:.1f} ms at first, {last:.1f} ms after {DRIFT_MINUTES:g} min")
    print("Median and p99 of its size: {:.1f} and {:.1f} ms".format(*spread(np.abs(offsets))))
    assert abs(last) <= 5

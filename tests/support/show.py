"""A show in a real browser, for tests and the benchmark."""

import json
from contextlib import asynccontextmanager

import numpy as np
import trio

from tests.support.home import until
from tests.support.page import chromium, state_when


def drone(hz, bpm=240):
    """A steady tone, so that any gap or change of level is the rig's doing."""
    return f'setcpm({bpm}/4)\ntone: freq({hz}).s("sine").attack(.005).sustain(1).release(.005).gain(.5)'


def level_db(sound, hz):
    """The level at one frequency, which a voice hardly adds to if it is far above speech."""
    window = np.hanning(len(sound.samples))
    spectrum = np.abs(np.fft.rfft(sound.samples * window)) ** 2
    near = np.abs(np.fft.rfftfreq(len(window), 1 / sound.rate) - hz) < 30
    return 10 * np.log10(spectrum[near].sum() / (window**2).sum() / len(window) + 1e-20)


def longest_gap(sound):
    """In seconds, between any two samples that can be heard."""
    loud = np.flatnonzero(np.abs(sound.samples) > 0.002)
    return np.diff(loud, prepend=0, append=len(sound.samples)).max() / sound.rate


async def type_request(tab, text):
    await tab.do(lambda page: (page.fill("#request", text), page.press("#request", "Enter")))


class Screen:
    """What the daemon has told a page to display. Make it before the tab opens."""

    def __init__(self):
        self.history = []

    async def watch(self, browser):
        def hear(frame):
            if isinstance(frame, str) and (packet := json.loads(frame)).get("method") == "display":
                self.history.append(packet["params"])

        def on_page(page):
            page.on("websocket", lambda socket: socket.on("framereceived", hear))

        await browser.run(lambda: browser.context.on("page", on_page))

    def all(self, topic):
        return [each["data"] for each in self.history if each["topic"] == topic]

    async def shows(self, tab, topic, condition):
        async def shown():
            await tab.do(lambda page: page.evaluate("0"))  # Playwright hears events only during a call
            return self.all(topic) and condition(self.all(topic)[-1])

        await until(shown, what=f"the right {topic}")
        return self.all(topic)[-1]


async def set_list_when(model, condition, within=60):
    async def check():
        set_list = await model.call("get_set_list")
        return set_list if condition(set_list) else None

    return await until(check, within)


async def run_show(model, tab, pieces, seconds_each):
    """A DJ's loop, with a request typed before every second piece. Returns the longest gap in the sound."""
    await model.call("start_session", title="Night shift")
    await model.call("play_pattern", code=drone(200), title="Piece 0")
    await until(lambda: is_loud(tab))
    since, gaps = await tab.mark(), []
    for number in range(1, pieces):
        answering = {}
        if number % 2:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(type_request, tab, f"wish {number}")
                [request] = (await model.call("wait", seconds=40))["requests"]
            assert request["text"] == f"wish {number}"
            answering = {"answering": request["id"]}
        title = f"Piece {number}"
        await model.call("play_pattern", code=drone(200 + 37 * number), title=title, fade_bars=1, **answering)
        spoken = await model.call("dj_speak", text=f"Number {number}.", at="bar")
        assert spoken["status"] in ("scheduled", "queued")
        await set_list_when(model, lambda set_list, title=title: set_list["now"]["title"] == title)
        assert (await model.call("wait", seconds=seconds_each))["requests"] == []
        now = await tab.mark()
        rate = await tab.in_stage("__ear.context.sampleRate")
        gaps.append(longest_gap(await tab.hear((now - since) / rate, since)))
        since = now - rate // 10
    return max(gaps)


async def is_loud(tab):
    return (await tab.hear(0.1)).peak > 0.01


@asynccontextmanager
async def studio(home, **browser_options):
    """A client, a page in a browser that the test drives, and what that page is told to display."""
    home.configure(page={"browser": "none"}, speech={"engine": "espeak-ng"} | home.settings.get("speech", {}))
    async with home.model() as model, chromium(**browser_options) as browser:
        screen = Screen()
        await screen.watch(browser)
        tab = await browser.open((await model.call("start"))["url"])
        await state_when(model, lambda state: state["started"])
        await model.call("start")
        yield model, tab, screen

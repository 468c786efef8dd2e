"""The page in a real Chromium that the test drives, with an ear of the test's own at its output.

Tests that only need music can skip all this: with the `home` fixture the daemon starts a headless browser.
"""

import base64
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager

import numpy as np
import trio
from playwright.sync_api import sync_playwright

from backline.actors.page.browser import ADDRESS_BAR_FEATURES
from tests.support.home import until

# Runs in every frame before the page's own code, and copies whatever is connected to the speakers.
EAR = """
const worklet = `registerProcessor("ear", class extends AudioWorkletProcessor {
  block = new Float32Array(2048); filled = 0;
  process([input]) {
    if (!this.filled) this.from = currentFrame;
    if (input[0]) this.block.set(input[0], this.filled);
    if ((this.filled += 128) === 2048) {
      this.port.postMessage([this.from, this.block]); this.block = new Float32Array(2048); this.filled = 0;
    }
    return true;
  }})`;
const ear = (window.__ear = { blocks: [], events: [] });
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (target instanceof AudioDestinationNode && this.context instanceof AudioContext) {
    ear.context = this.context;
    const address = "data:text/javascript," + encodeURIComponent(worklet);
    ear.node ??= this.context.audioWorklet.addModule(address).then(() => {
      const node = new AudioWorkletNode(this.context, "ear", { numberOfOutputs: 0 });
      node.port.onmessage = ({ data }) => ear.blocks.push(data) > 4000 && ear.blocks.shift();
      return node;
    });
    ear.connected = new Set(ear.connected).add(this);
    ear.node.then((node) => ear.connected.has(this) && connect.call(this, node));
  }
  return connect.call(this, target, ...rest);
};
const disconnect = AudioNode.prototype.disconnect;
AudioNode.prototype.disconnect = function (...what) {
  if (!what.length) ear.connected?.delete(this);
  return disconnect.apply(this, what);
};
"""
READ_EAR = """([from, to]) => {
  const samples = new Float32Array(to - from);
  for (const [start, block] of __ear.blocks) {
    if (start >= to || start + 2048 <= from) continue;
    samples.set(block.subarray(Math.max(from - start, 0), to - start), Math.max(start - from, 0));
  }
  return new Uint8Array(samples.buffer).toBase64();
}"""
FLAGS = [
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    f"--disable-features={ADDRESS_BAR_FEATURES}",
]
# By their options. A test takes one over from the last, with a fresh context that shares nothing with it.
IDLE_BROWSERS = {}


class Sound:
    """The left channel of what the page played."""

    def __init__(self, samples, rate):
        self.samples = samples
        self.rate = rate

    @property
    def peak(self):
        return float(np.abs(self.samples).max())

    @property
    def rms_db(self):
        return 10 * np.log10(np.mean(self.samples.astype(float) ** 2) + 1e-20)

    @property
    def strongest_hz(self):
        spectrum = np.abs(np.fft.rfft(self.samples * np.hanning(len(self.samples))))
        return spectrum.argmax() * self.rate / len(self.samples)

    def onsets(self, level=0.05, gap=0.1):
        """The seconds at which the sound passes `level` after at least `gap` below it."""
        loud = np.flatnonzero(np.abs(self.samples) > level)
        return loud[np.diff(loud, prepend=0) > gap * self.rate] / self.rate


class Tab:
    """Playwright does not run on Trio, so each use of it is a function that `do` runs in its thread."""

    def __init__(self, browser, page):
        self.browser = browser
        self.page = page

    async def do(self, action):
        return await self.browser.run(lambda: action(self.page))

    async def in_stage(self, script, argument=None):
        def evaluate(page):
            return page.query_selector("iframe.stage").content_frame().evaluate(script, argument)

        return await self.do(evaluate)

    async def text(self, selector):
        return await self.do(lambda page: " ".join(page.locator(selector).all_inner_texts()))

    async def code(self):
        return await self.do(lambda page: "\n".join(page.locator(".cm-line").all_text_contents()))

    async def shows(self, selector, text):
        async def shown():
            return text in await self.text(selector)

        await until(shown, what=f"{text!r} in {selector}")

    async def type_code(self, code):
        await self.do(lambda page: page.locator(".cm-content").fill(code))

    async def press(self, keys):
        await self.do(lambda page: page.keyboard.press(keys))

    async def click(self, selector):
        await self.do(lambda page: page.click(selector))

    async def mark(self):
        """The present on the audio clock, in samples."""
        return await self.in_stage("Math.round(__ear.context.currentTime * __ear.context.sampleRate)")

    async def hear(self, seconds, since=None):
        """So many seconds of the audio clock, from a `mark` or from now."""
        rate = await self.in_stage("__ear.context.sampleRate")
        now = await self.mark()
        begin = now if since is None else since
        end = begin + round(seconds * rate)
        await trio.sleep(max(end - now, 0) / rate)  # or the looking would cost as much as the playing
        await until(lambda: self.in_stage("end => __ear.blocks.at(-1)?.[0] >= end", end), within=seconds + 30)
        return Sound(
            np.frombuffer(base64.b64decode(await self.in_stage(READ_EAR, [begin, end])), "<f4"), rate
        )


class Browser:
    def __init__(self):
        self._thread = ThreadPoolExecutor(1)
        self.errors = []

    async def run(self, work):
        return await trio.to_thread.run_sync(self._thread.submit(work).result)

    def start(self, autoplay, display):
        self._playwright = sync_playwright().start()
        policy = "no-user-gesture-required" if autoplay else "document-user-activation-required"
        self._chromium = self._playwright.chromium.launch(
            executable_path=shutil.which("chromium") or "/Applications/Chromium.app/Contents/MacOS/Chromium",
            args=[*FLAGS, f"--autoplay-policy={policy}"],
            headless=not display,
            **({"env": {"DISPLAY": display}} if display else {}),
        )

    def open_context(self):
        self.errors = []
        self.context = self._chromium.new_context(viewport={"width": 1280, "height": 800})
        self.context.add_init_script(EAR)

    def close_contexts(self):
        for context in self._chromium.contexts:
            context.close()

    def stop(self):
        self._thread.submit(lambda: (self._chromium.close(), self._playwright.stop())).result()

    async def open(self, url):
        def new_page():
            page = self.context.new_page()
            page.on("pageerror", lambda error: self.errors.append(error.stack))
            page.goto(url)
            return page

        return Tab(self, await self.run(new_page))


@asynccontextmanager
async def chromium(autoplay=True, display=None):
    options, is_reusable = (autoplay, display), False
    if not (browser := IDLE_BROWSERS.pop(options, None)):
        browser = Browser()
        await browser.run(lambda: browser.start(*options))
    try:
        await browser.run(browser.open_context)
        yield browser
        await browser.run(browser.close_contexts)
        is_reusable = not display and options not in IDLE_BROWSERS
    finally:
        print(*browser.errors, sep="\n")
        if is_reusable:
            IDLE_BROWSERS[options] = browser
        else:
            browser.stop()


def end_idle_browsers():
    while IDLE_BROWSERS:
        IDLE_BROWSERS.popitem()[1].stop()


@asynccontextmanager
async def model_and_tab(home, **browser_options):
    """A client, and the page open in a browser that the test drives."""
    home.configure(page={"browser": "none"})
    async with home.model() as model, chromium(**browser_options) as browser:
        tab = await browser.open((await model.call("start"))["url"])
        await tab.shows("#connection", "Connected")
        await model.call("start")
        yield model, tab


async def state_when(model, condition, within=30):
    """The first `get_session_state` for which `condition` holds."""

    async def check():
        state = await model.call("get_session_state")
        return state if condition(state) else None

    return await until(check, within)


async def sounding(model, within=30):
    return await state_when(model, lambda state: state["playing"] and (state["peak_db"] or -99) > -40, within)


def logged(code, name=""):
    """The pattern, with each event noted in the stage as it is scheduled, and not sounded."""
    event = f"{{bar: +hap.whole.begin, at, cps, name: {name!r}}}"
    return f"{code}.onTrigger((hap, now, cps, at) => __ear.events.push({event}))"


async def events_until(tab, bar):
    """What `logged` patterns have played before this bar."""
    await until(lambda: tab.in_stage("bar => __ear.events.some((event) => event.bar >= bar)", bar), within=60)
    return [event for event in await tab.in_stage("__ear.events") if event["bar"] < bar]


async def assert_each_step_once(model, events, steps_a_bar):
    """A stalled machine may cost events, but only ones that the page owns up to."""
    steps = [round(event["bar"] * steps_a_bar, 6) for event in events]
    assert steps == sorted(set(steps)) and all(step == int(step) for step in steps)
    missing = steps[-1] - steps[0] + 1 - len(steps)

    def owns_up(state):
        # After a long stall the page skips to the present, and counts only the last of the events.
        is_long_stall = (state.get("dropouts") or {}).get("seconds", 0) > 0.25
        return state["late_events"] >= (1 if is_long_stall else missing)

    assert missing == 0 or await state_when(model, owns_up)


@contextmanager
def x_display(screen="1280x1024x24"):
    """A desktop of the test's own."""
    read, write = os.pipe()
    with subprocess.Popen(
        ["Xvfb", "-displayfd", str(write), "-screen", "0", screen, "-nolisten", "tcp"], pass_fds=[write]
    ) as server:
        os.close(write)
        try:
            with open(read) as number:
                yield f":{number.readline().strip()}"
        finally:
            server.terminate()

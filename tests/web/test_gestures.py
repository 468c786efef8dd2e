"""The controls in a real browser: each gesture is one edit of the text, one version, and heard."""

import json

import numpy as np
import pytest

from tests.support.home import until
from tests.support.page import chromium, model_and_tab, sounding, state_when
from tests.support.views import ask, code_becomes, count, open_view

TONES = """setcps(2)
// two tones, as somebody typed them
low:   note("a3").s("sine")
  .gain("0.4 0.2".slow(2))   // accents
  .postgain( .5 )
high: note("a5").s("sine").gain(0.2).lpf(8000)
"""
LOW, HIGH = 220, 880


async def levels(tab, *hertz):
    """Each frequency's level in dB over one second, in which the accents come round once."""
    sound = await tab.hear(1)
    power = np.abs(np.fft.rfft(sound.samples) / sound.rate) ** 2
    return [10 * np.log10(power[each - 10 : each + 11].sum() + 1e-20) for each in hertz]


async def steady_levels(tab):
    """The same twice running, so that a note which a busy machine dropped does not set the standard."""
    heard = [await levels(tab, LOW, HIGH)]

    async def repeated():
        heard.append(await levels(tab, LOW, HIGH))
        return np.allclose(*heard[-2:], atol=0.2) and min(heard[-1]) > -60

    await until(repeated, what=heard)
    return heard[-1]


async def hears(tab, expected):
    """Waits until each frequency is within half a dB of its level, or is silent where that is None."""
    heard = {}

    async def matches():
        heard.update(zip(expected, await levels(tab, *expected), strict=True))
        return all(
            heard[each] < loudest - 30 if db is None else abs(heard[each] - db) < 0.5
            for each, db in expected.items()
        )

    loudest = max(db for db in expected.values() if db is not None)
    await until(matches, what=(expected, heard))


async def begin(model, tab, view):
    await model.call("set_code", code=TONES, label="Tones")
    await sounding(model)
    await open_view(tab, view)
    return await steady_levels(tab)


async def grab_fader(tab, track, from_db, to_db):
    """Drags with the mouse, and does not let go."""

    def drag(page):
        box = page.locator(f"[data-track={track}] .fader").bounding_box()
        cap = 0.9 * page.evaluate("parseFloat(getComputedStyle(document.documentElement).fontSize)")
        x = box["x"] + box["width"] / 2
        start, end = (box["y"] + cap / 2 + (box["height"] - cap) * (6 - db) / 54 for db in (from_db, to_db))
        page.mouse.move(x, start)
        page.mouse.down()
        page.mouse.move(x, end, steps=5)

    await tab.do(drag)


async def click_all(tab, *selectors):
    """Within one task of the page, so that none has been answered before the last is made."""
    script = "all => all.forEach((selector) => document.querySelector(selector).click())"
    await tab.do(lambda page: page.evaluate(script, selectors))


async def test_fader_mute_solo_and_restore_are_edits_that_are_heard(home):
    async with model_and_tab(home) as (model, tab):
        low, high = await begin(model, tab, "mixer")

        await grab_fader(tab, "low", -6, -18)
        await hears(tab, {LOW: low - 12, HIGH: high})
        assert (await model.call("get_code"))["version"] == 1
        await tab.do(lambda page: page.mouse.up())
        faded = TONES.replace("( .5 )", "( .126 )")
        reply = await code_becomes(model, faded)
        assert (reply["version"], reply["origin"], reply["label"]) == (2, "hand", "Tones · low \u221218.0 dB")
        assert await tab.code() == faded
        await hears(tab, {LOW: low - 12, HIGH: high})

        await tab.click("[data-track=high] .mute")
        await code_becomes(model, faded.replace("high:", "_high:"))
        await hears(tab, {LOW: low - 12, HIGH: None})
        halves = (await tab.hear(1)).samples.reshape(20, -1)
        loud, soft = np.percentile(np.abs(halves).max(axis=1), [80, 20])
        assert loud / soft == pytest.approx(2, rel=0.15), "the accents are kept"

        await tab.click("[data-track=high] .solo")
        await code_becomes(model, faded.replace("high:", "S_high:"))
        await hears(tab, {LOW: None, HIGH: high})

        await open_view(tab, "history")
        await tab.shows(".diff ins mark", "S_high")
        await tab.click("[data-version='1'] .star")
        await tab.click("[data-version='1'] .restore")
        assert (await code_becomes(model, TONES))["version"] == 5
        await hears(tab, {LOW: low, HIGH: high})
        await tab.shows(".versions [aria-current=true] .number", "5")
        versions = (await model.call("list_history"))["versions"]
        assert (versions[0]["parent"], versions[-1]["favorite"]) == (1, "Tones")
        assert not tab.browser.errors


async def test_a_note_is_moved_and_made_a_rest(home):
    async with model_and_tab(home) as (model, tab):
        low, high = await begin(model, tab, "timeline")

        def drag_up(page):
            page.wait_for_selector("[data-track=high] .editable[d^=M]", state="attached")
            box = page.locator("[data-track=high] .notes").bounding_box()
            x, y = box["x"] + box["width"] / 8, box["y"] + box["height"] / 2
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x, y - 3 * 8 - 4, steps=3)
            page.mouse.up()

        await tab.do(drag_up)
        await code_becomes(model, TONES.replace("a5", "c6"))
        await hears(tab, {LOW: low, HIGH: None, 1047: high})

        for keys in ("ArrowUp", "ArrowUp", "Shift+ArrowDown"):
            await tab.press(keys)
        await code_becomes(model, TONES.replace("a5", "d5"))
        await tab.shows(".inspector", "high d5")
        await tab.press("Delete")
        assert (await code_becomes(model, TONES.replace("a5", "~")))["version"] == 6
        await hears(tab, {LOW: low, 587: None})
        assert not tab.browser.errors


async def test_no_gesture_is_lost_and_none_oversteps(home):
    async with model_and_tab(home) as (model, tab):
        code = 'setcps(2)\na: note("c4").lpf(2000)\nb: note("e4")\nc: note("g4")\nd: note("b4")'
        await model.call("set_code", code=code)
        await open_view(tab, "mixer")

        # Quick gestures, beside typing that is not played.
        await tab.type_code("// a thought\n" + code)
        await click_all(tab, *(f"[data-track={track}] .mute" for track in "bcd"))
        code = code.replace("b:", "_b:").replace("c:", "_c:").replace("d:", "_d:")
        assert (await code_becomes(model, code))["version"] == 4
        assert await tab.code() == "// a thought\n" + code
        await tab.click("#discard")

        # A held key is one gesture, and so is one that is still held when its view closes.
        await tab.do(lambda page: page.focus("[aria-label='a lpf']"))
        await tab.do(lambda page: [page.keyboard.down("ArrowLeft") for _ in range(17)])
        await tab.do(lambda page: page.keyboard.up("ArrowLeft"))
        code = code.replace("2000", "632")
        assert (await code_becomes(model, code))["version"] == 5
        await tab.do(lambda page: page.focus("[aria-label='a level']"))
        await tab.do(lambda page: page.keyboard.down("ArrowDown"))
        await click_all(tab, "#view-code")
        code = code.replace("(632)", "(632).postgain(0.944)")
        assert (await code_becomes(model, code))["version"] == 6
        await open_view(tab, "mixer")

        # A waiting change keeps its bar. A stop drops it, and no gesture brings the music back.
        await model.call("set_code", code=code + "\n// later", at="phrase", phrase_bars=256)
        await tab.click("[data-track=b] .mute")
        await tab.shows("#held-back", "version 7")
        await tab.click("#stop")
        await tab.shows(".cm-content", "\nb:")
        await tab.click("[data-track=c] .mute")
        await tab.shows(".cm-content", "\nc:")
        assert (await state_when(model, lambda state: not state["playing"]))["version"] == 6
        await tab.click("#play")
        code = code.replace("_b:", "b:").replace("_c:", "c:")
        assert (await code_becomes(model, code))["version"] == 8
        assert not await count(tab, "#failure, #notice")

    assert not tab.browser.errors


async def test_gestures_are_played_and_kept_while_the_daemon_is_away(home):
    home.configure(page={"browser": "none"})
    async with chromium() as browser:
        tab = await browser.open(json.loads((await home.cli("call", "start")).stdout)["url"])
        await tab.shows("#connection", "Connected")
        await home.cli("call", "set_code", json.dumps({"code": TONES}))
        await open_view(tab, "mixer")
        low, _ = await steady_levels(tab)
        await home.kill_daemon()
        await tab.shows("#connection", "Reconnecting")

        await click_all(tab, "[data-track=high] .mute", "[data-track=low] .solo")
        await hears(tab, {LOW: low, HIGH: None})
        await ask(tab, "anyone there?")
        await tab.shows(".refusal", "The daemon is away")
        assert await tab.do(lambda page: page.input_value("#request")) == "anyone there?"

        async with home.model() as model:
            await code_becomes(model, TONES.replace("high:", "_high:").replace("low:", "S_low:"))

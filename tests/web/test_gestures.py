"""The controls in a real browser: each gesture is one edit of the text, one version, and heard."""

import json

import numpy as np
import psutil
import pytest

from tests.support.accessibility import assert_accessible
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

        # A gesture and a tempo are heard at once, and a waiting change gets them and keeps its bar.
        await model.call("set_code", code=code + "\n// later", at="phrase", phrase_bars=256)
        await tab.shows(".cm-content", "// later")
        await tab.click("[data-track=b] .mute")
        code = code.replace("_b:", "b:")
        await state_when(model, lambda state: state.get("waiting") == {"version": 9, "bar": 256})
        reply = await model.call("set_tempo", cps=1.5)
        code = code.replace("setcps(2)", "setcps(1.5)")
        assert (reply["status"], reply["version"]) == ("playing", 10)
        state = await state_when(model, lambda state: state["cps"] == 1.5)
        assert (state["version"], state["waiting"]) == (10, {"version": 11, "bar": 256})
        assert (await model.call("get_code", version=10)).text == code
        assert (await model.call("get_code")).text == code + "\n// later"

        await tab.do(lambda page: page.reload())
        await model.news_of("resumed")
        await tab.shows("#countdown", "v11")
        state = await sounding(model)
        assert (state["version"], state["waiting"]) == (10, {"version": 11, "bar": 256})

        # A stop drops it, and no gesture brings the music back.
        await tab.click("#stop")
        await tab.click("[data-track=c] .mute")
        code = code.replace("_c:", "c:")
        await until(lambda: tab.do(lambda page: page.locator("#discard").count()))
        assert await tab.code() == code
        assert (await state_when(model, lambda state: not state["playing"]))["version"] == 10
        await tab.click("#play")
        assert (await code_becomes(model, code))["version"] == 12
        assert not await count(tab, "#failure, #notice")

    assert not tab.browser.errors


async def test_gestures_are_played_and_kept_while_the_daemon_is_away(home):
    home.configure(page={"browser": "none"})
    async with chromium() as browser:
        tab = await browser.open(json.loads((await home.cli("call", "start")).stdout)["url"])
        await tab.shows("#connection", "Connected")
        await home.cli("call", "set_code", json.dumps({"code": TONES}))
        await open_view(tab, "mixer")
        low, high = await steady_levels(tab)
        await home.kill_daemon()
        await tab.shows("#connection", "Reconnecting")

        await click_all(tab, "[data-track=high] .mute", "[data-track=low] .solo")
        await hears(tab, {LOW: low, HIGH: None})
        await ask(tab, "anyone there?")
        await tab.shows(".refusal", "Backline is not running")
        assert await tab.do(lambda page: page.input_value("#request")) == "anyone there?"

        async with home.model() as model:
            code = TONES.replace("high:", "_high:").replace("low:", "S_low:")
            await code_becomes(model, code)

            daemon = psutil.Process((await home.status())["pid"])
            daemon.suspend()
            await tab.shows("#stale", "not answering")
            await tab.click("[data-track=high] .solo")
            await hears(tab, {LOW: low, HIGH: high})
            daemon.resume()
            await code_becomes(model, code.replace("_high:", "S_high:"))
            assert await tab.code() == code.replace("_high:", "S_high:")


async def test_a_held_control_is_heard_follows_its_track_and_says_why_it_cannot(home):
    low, high = 'note("a3").s("sine").gain(.3)', 'note("a5").s("sine").gain(.2).lpf(8000)'
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=f"setcps(2)\nstack(\n  {low}, // low\n  {high} // high\n)")
        await sounding(model)
        await open_view(tab, "mixer")
        quiet, bright = await steady_levels(tab)

        def hold_lpf(page):
            page.focus("[aria-label='high lpf']")
            page.keyboard.down("Home")

        await tab.do(hold_lpf)
        await hears(tab, {LOW: quiet, HIGH: None})
        inserted = 'note("a4").s("sine").gain(.2).lpf(8000)'
        await model.call("edit_code", edits=[{"old_string": high, "new_string": f"{inserted},\n  {high}"}])
        await hears(tab, {LOW: quiet, 440: bright, HIGH: None})
        await tab.do(lambda page: page.keyboard.up("Home"))
        code = f"setcps(2)\nstack(\n  {low}, // low\n  {inserted},\n  {high} // high\n)"
        await code_becomes(model, code.replace("8000) // high", "20) // high"))
        await tab.press("Control+z")
        assert (await code_becomes(model, code))["version"] == 4

        # A click on a number is for typing one.
        await tab.click("[aria-label='high lpf value']")
        await tab.do(lambda page: page.keyboard.type("7500\n"))
        assert (await code_becomes(model, code.replace("8000) // high", "7500) // high")))["version"] == 5

        await model.call("set_code", code=f"a: {low}\nb: {high}\nall(x => x.postgain(.8))")
        await tab.shows(".strip h3", "a b")
        await tab.do(lambda page: page.locator("[data-track=a] .fader").press("Home"))
        await tab.shows(".not-changed", "Something later in the code sets postgain")
        await tab.shows(".refused .reading", "0.0 dB")
        await assert_accessible(tab)
        await tab.click(".not-changed .ask")
        await tab.shows("dialog", "Not changed: a off")
        assert (await model.call("get_code"))["version"] == 6
        assert not tab.browser.errors


async def test_twenty_strips_can_be_read_and_later_bars_edited(home):
    riff = 'setcps(2)\nconst riff = "<c3 c3 c3 c3 e3 e3 e3 e3>"\na: note(riff)\nb: note(riff).add(note(12))\n'
    sides = ["chords_left", "chords_right", *(f"t{number}" for number in range(16))]
    code = riff + "\n".join(f'_{name}: s("hh").delaytime(.125).delayfeedback(.6)' for name in sides)
    async with model_and_tab(home) as (model, tab):
        await tab.do(lambda page: page.set_viewport_size({"width": 1280, "height": 630}))
        await model.call("set_code", code=code)
        await open_view(tab, "mixer")
        await tab.shows(".strip h3", "chords_right")
        cut_off = """() => [...document.querySelectorAll(".strip h3, .effect span")]
          .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"""
        assert await tab.do(lambda page: page.evaluate(cut_off)) == []
        await tab.do(lambda page: (page.hover(".strip h3"), page.mouse.wheel(0, 400)))
        await until(lambda: tab.do(lambda page: page.locator(".strips").evaluate("each => each.scrollLeft")))

        await open_view(tab, "timeline")
        await tab.do(lambda page: page.wait_for_selector("[data-track=t0] .editable[d^=M]", state="attached"))

        def grab(page):
            box = page.locator("[data-track=a] .notes").bounding_box()
            path = page.get_attribute("[data-track=a] .editable", "d") or "M0 0h"
            y = box["y"] + 4 + (box["height"] - 8) * (float(path.split()[1].split("h")[0]) + 0.05)
            page.mouse.move(box["x"] + box["width"] / 8, y)
            page.mouse.down()
            return y

        await tab.click("#hold")
        while int((await tab.text(".ruler span")).split()[0]) % 8 != 4:
            await tab.click("#later")

        async def has_e3():
            await tab.do(lambda page: page.locator("[data-track=a] .notes").press("ArrowRight"))
            return "a e3" in await tab.text(".inspector")

        await until(has_e3)
        assert "Shared with b" in await tab.text(".inspector")
        assert await count(tab, "[data-track=b] .alike[d^=M]")
        await tab.do(lambda page: page.get_by_role("button", name="Higher").click())
        await tab.press("ArrowUp")
        code = code.replace("e3", "f#3", 1)
        await code_becomes(model, code)

        # The view holds still under a dragged note, while the music goes on past its bars.
        await tab.click("#hold")

        async def is_grabbed():
            await tab.do(lambda page: page.mouse.up())
            y = await tab.do(grab)
            return await count(tab, "[data-track=a] .chosen") and y

        y = await until(is_grabbed)
        ruler = await tab.text(".ruler span")
        await state_when(model, lambda state: state["bar"] > int(ruler.split()[0]) + 5)
        assert await tab.text(".ruler span") == ruler
        name = (await tab.text(".inspector b")).split()[1]
        await tab.do(lambda page: (page.mouse.move(300, y - 3 * 8 - 4), page.mouse.up()))
        await code_becomes(model, code.replace(name, {"c3": "d#3", "f#3": "a3"}[name], 1))
        assert not tab.browser.errors

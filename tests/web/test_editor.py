"""A person in the page, beside two clients."""

from tests.support.accessibility import assert_accessible
from tests.support.home import until
from tests.support.interleaving import interleave
from tests.support.page import model_and_tab, sounding, state_when
from tests.support.views import code_becomes, count, type_after, whole_text

PIECE = 'kick: s("bd*4")\nhat: s("hh*8")\nbass: note("c2")'


async def shows_code(tab, code):
    async def same():
        return await tab.code() == code

    await until(same, what=code)


async def test_hand_edits_are_checked_stored_and_reported(home):
    async with model_and_tab(home) as (model, tab):
        await tab.type_code('s("bd*4")\n.nope()')
        await tab.press("Control+Enter")
        await tab.shows("#failure", "line 2")
        assert (await model.call("list_history"))["versions"] == []

        await tab.type_code(PIECE)
        await tab.click("#play")
        assert (await model.news_of("hand_edit"))["version"] == 1
        code = await model.call("get_code")
        assert (code.text, code["origin"], code["playing"]) == (PIECE, "hand", True)
        await tab.shows(".lit", "bd")
        assert await tab.text("#failure") == ""

        await tab.press("Control+.")
        await model.news_of("stopped")
        await tab.click("#play")
        assert (await sounding(model))["version"] == 1
        await tab.click("#stop")
        await state_when(model, lambda state: not state["playing"])

        # What only an output can know is shown too.
        await tab.type_code(f"{PIECE}\nkeys: note(60).midi('absent')")
        await tab.click("#play")
        await tab.shows(".banner.problem", "absent")


async def test_typing_keeps_its_track_and_undo_takes_back_only_the_persons_own(home):
    bass = 'bass: note("c2")\n  .s("sine")\n  .lpf(800)'
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=bass)
        await shows_code(tab, bass)
        await type_after(tab, "800)", ".room")
        await model.call("set_code", code=f'kick: s("bd*4")\n{bass}\nhat: s("hh*8")')
        await tab.shows(".cm-content", "hat:")
        await tab.do(lambda page: page.keyboard.type("(.5)"))
        code = f'kick: s("bd*4")\n{bass}.room(.5)\nhat: s("hh*8")'
        await shows_code(tab, code)

        await tab.do(lambda page: [page.keyboard.press("Control+Enter") for _ in range(2)])
        await tab.do(lambda page: page.dblclick("#play"))
        assert (await code_becomes(model, code))["version"] == 3

        # Both change one number. The person's stays until they choose.
        await type_after(tab, "lpf(800", "0")
        await model.call("edit_code", edits=[{"old_string": "800", "new_string": "1200"}], base=3)
        await tab.shows(".conflict pre", ".lpf(1200)")
        await type_after(tab, ".room(.5)", ".pan(1)")
        assert await whole_text(tab) == code.replace("800", "8000").replace("(.5)", "(.5).pan(1)")
        await tab.click("#conflicts button")
        await assert_accessible(tab)
        await tab.click(".conflict .take")
        await shows_code(tab, code.replace("800", "1200"))
        assert not await count(tab, ".conflict, #conflicts, #discard, #failure")

        await type_after(tab, "bd*4", " cp")
        await model.call("edit_code", edits=[{"old_string": "hh*8", "new_string": "hh*2"}])
        await tab.shows(".cm-content", "hh*2")
        await tab.press("Control+z")
        await shows_code(tab, code.replace("800", "1200").replace("hh*8", "hh*2"))
        await tab.press("Control+Shift+z")
        await tab.shows(".cm-content", "bd*4 cp")
        assert not tab.browser.errors


async def test_each_tab_keeps_its_own_typing_through_a_stop_a_reload_and_its_own_end(home):
    async with model_and_tab(home) as (model, tab):
        slow = f"setcps(.02)\n{PIECE}"
        await model.call("set_code", code=slow)
        url = (await model.call("start"))["url"]
        second = await tab.browser.open(url)
        await shows_code(second, slow)
        await type_after(second, "hh*8", " oh")

        await type_after(tab, '"c2")', '\nclap: s("cp")')
        await tab.press("Control+Shift+Enter")
        await state_when(model, lambda state: state.get("waiting"))
        await tab.click("#stop")
        await tab.shows("#discard", "Discard")
        await model.call("edit_code", edits=[{"old_string": "bd*4", "new_string": "bd*2"}])
        code = slow.replace("bd*4", "bd*2")
        await shows_code(second, code.replace("hh*8", "hh*8 oh"))
        await second.do(lambda page: page.close())

        await tab.do(lambda page: page.reload())
        await shows_code(tab, f'{code}\nclap: s("cp")')
        third = await tab.browser.open(url)
        await shows_code(third, code.replace("hh*8", "hh*8 oh"))
        await tab.click("#discard")
        await shows_code(tab, code)
        assert not tab.browser.errors


async def test_an_inline_slider_edits_the_text_and_inline_visuals_are_drawn(home):
    async with model_and_tab(home) as (model, tab):
        code = 'note("a3*4").s("sawtooth").gain(slider(0.8))._scope()'
        await model.call("set_code", code=code)
        rows_drawn = """canvas => {
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
            const inked = [...data.keys()].filter((at) => data[at]);
            return new Set(inked.map((at) => (at / 4 / canvas.width) | 0)).size > 8;
        }"""
        await until(lambda: tab.do(lambda page: page.locator(".inline-picture").evaluate(rows_drawn)))
        await tab.do(lambda page: page.focus(".inline-slider"))
        await tab.do(lambda page: [page.keyboard.press("ArrowLeft") for _ in range(5)])
        played = await code_becomes(model, code.replace("0.8", "0.75"))

        await model.call("stop")
        await tab.shows("#play", "Play")
        for value in ("0.74", "0.73"):
            await tab.press("ArrowLeft")
            await shows_code(tab, code.replace("0.8", value))
        state = await model.call("get_session_state")
        assert (state["playing"], state["version"]) == (False, played["version"])
        assert not await count(tab, "#failure, #notice")


async def test_a_short_run_of_everything_at_once(home):
    async with model_and_tab(home) as (model, tab):
        await interleave(model, tab, seed=1, rounds=3)

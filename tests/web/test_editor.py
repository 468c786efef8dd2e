"""A person in the page, beside two clients."""

from tests.support.home import until
from tests.support.page import model_and_tab, sounding, state_when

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


async def test_unplayed_typing_survives_other_changes_and_a_reload(home):
    async with model_and_tab(home) as (model, tab), home.model() as other:
        await model.call("set_code", code=PIECE)
        await shows_code(tab, PIECE)
        await tab.type_code(PIECE.replace('"c2"', '"c2 eb'))

        await other.call("edit_code", edits=[{"old_string": "bd*4", "new_string": "bd*2"}], base=1)
        await shows_code(tab, 'kick: s("bd*2")\nhat: s("hh*8")\nbass: note("c2 eb)')
        stale = await model.refused("edit_code", edits=[{"old_string": "hh*8", "new_string": "hh"}], base=1)
        assert stale["version"] == 2 and stale["news"][0]["kind"] == "change"

        await model.call("set_code", code='s("cp")')
        await shows_code(tab, 's("cp")\nbass: note("c2 eb)')

        await tab.do(lambda page: page.reload())
        await model.news_of("resumed")
        await shows_code(tab, 's("cp")\nbass: note("c2 eb)')
        await tab.click("#discard")
        await shows_code(tab, 's("cp")')


async def test_a_slider_is_a_version_and_inline_visuals_are_drawn(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code='note("a3*4").s("sawtooth").gain(slider(0.8))._scope()')
        rows_drawn = """canvas => {
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
            const inked = [...data.keys()].filter((at) => data[at]);
            return new Set(inked.map((at) => (at / 4 / canvas.width) | 0)).size > 8;
        }"""
        await until(lambda: tab.do(lambda page: page.locator(".inline-picture").evaluate(rows_drawn)))
        await tab.do(lambda page: page.locator(".inline-slider").fill("0.25"))
        await model.news_of("hand_edit")
        assert "slider(0.25)" in (await model.call("get_code")).text

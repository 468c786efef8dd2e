"""Two tabs: both show what plays, and only one sounds."""

from tests.support.home import until
from tests.support.page import model_and_tab, sounding
from tests.support.views import count, open_view

PIECE = 'setcps(1)\nlow: note("c3*4").s("sine")'
IS_PAINTED = """() => {
  const canvas = document.querySelector("#spectrum");
  return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
}"""


async def standby_tab(model, first):
    tab = await first.browser.open((await model.call("start"))["url"])
    await tab.shows("#connection", "Standby")
    return tab


async def test_a_standby_tab_shows_what_plays(home):
    async with model_and_tab(home) as (model, first):
        await model.call("set_code", code=PIECE)
        await sounding(model)
        second = await standby_tab(model, first)
        await second.shows("#bpm", "240")
        await second.shows("#play", "Update")
        await until(lambda: count(second, ".lit"))
        await open_view(second, "show")
        await until(lambda: second.do(lambda page: page.evaluate(IS_PAINTED)))
        assert not first.browser.errors

"""The History view in a real browser."""

import re

from tests.support.accessibility import assert_accessible
from tests.support.home import until
from tests.support.page import model_and_tab
from tests.support.views import count, open_view, resize

PIECE = 'setcpm(120/4)\nbass: note("c2").s("sine").lpf(740)'
NAME = ".detail [name=name]"


async def test_rows_say_what_changed_and_a_name_is_never_lost(home):
    async with model_and_tab(home) as (model, tab):

        async def names_become(expected):
            async def reached():
                rows = (await model.call("list_history", favorites=True))["versions"]
                return {row["id"]: row["favorite"] for row in rows} == expected

            await until(reached, what=expected)

        await model.call("set_code", code=PIECE)
        await model.call("set_code", code=PIECE.replace("740", "750"))
        await open_view(tab, "history")
        await tab.shows("[data-version='2']", "bass: lpf 740 to 750")
        assert re.search(r"[A-Z][a-z]{2} \d+, \d\d:\d\d", await tab.text("[data-version='2'] time"))

        await model.call("favorite_version", id=1, name="From a client")
        await tab.shows("[data-version='1']", "From a client")

        await tab.do(lambda page: page.fill(NAME, "Bright"))
        await model.call("set_tempo", bpm=128)
        await tab.shows("[data-version='3']", "tempo 120 to 128")
        await tab.do(lambda page: page.keyboard.type("er"))
        await tab.click("[data-version='3'] .version")
        await tab.shows(".detail", "Version 3")
        await tab.do(lambda page: page.fill(NAME, "Faster"))
        await tab.press("Control+1")
        await names_become({1: "From a client", 2: "Brighter", 3: "Faster"})

        await open_view(tab, "history")
        await tab.click("[data-version='2'] .star")
        await tab.shows("dialog", "Brighter")
        await tab.press("Enter")
        await tab.click("[data-version='1'] .star")
        await tab.click("#remove-favorite")
        await names_become({2: "Brighter", 3: "Faster"})
        await assert_accessible(tab)

        await resize(tab, 390, 700)
        await tab.click("[data-version='2'] .version")
        await tab.shows(".diff ins", "750")
        assert await count(tab, "#back-to-versions:focus")
        assert await tab.do(lambda page: page.eval_on_selector(".detail", "e => e.scrollWidth")) <= 390
        await tab.press("Enter")
        await tab.do(lambda page: page.fill("[type=search]", "theremin"))
        await tab.shows(".history", "No version has “theremin”")
        assert not tab.browser.errors

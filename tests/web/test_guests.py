"""Requests and the Show view in a real browser: what the host sees, and what guests see and reach."""

from tests.support.accessibility import assert_accessible, small_text
from tests.support.home import until
from tests.support.page import model_and_tab, sounding
from tests.support.views import ask, count, open_view, resize

LONG_ANSWER = "That would take the floor away from the dancers, so not now. " * 8 + "The end."
FAR_OFF = {"at": "phrase", "phrase_bars": 200}
# Whether the page keeps the browser from acting on each event.
PREVENTED = """() => [
  new DragEvent("drop", { bubbles: true, cancelable: true }),
  ...[{ key: "f", ctrlKey: true }, { key: "F5" }, { key: "Home", altKey: true }, { key: "v", ctrlKey: true }]
    .map((keys) => new KeyboardEvent("keydown", { ...keys, bubbles: true, cancelable: true })),
].map((event) => !document.activeElement.dispatchEvent(event))"""


async def test_the_host_sees_what_became_of_each_request(home):
    async with model_and_tab(home) as (model, tab):
        await ask(tab, "x" * 2001)
        await tab.shows(".refusal", "Not sent")
        await tab.do(lambda page: page.fill("#request", "why is it silent?"))
        assert not await count(tab, ".refusal")
        await tab.press("Control+Enter")
        await tab.shows("#latest-request", "why is it silent?")
        await ask(tab, "which key is this?")
        await ask(tab, "more cowbell")
        await tab.shows("#latest-request", "more cowbell")

        await model.call("answer_request", id=2, message="F minor.")
        await model.call("answer_request", id=1, message=LONG_ANSWER)
        await tab.shows("#latest-request", "That would take")
        await tab.shows("#latest-request", "+1 answer")
        await tab.do(lambda page: page.press("#latest-request", "Enter"))
        await tab.shows("dialog", "The end.")
        assert await count(tab, "dialog :focus") and not await count(tab, ".dismiss:focus")
        await tab.press("Escape")

        assert (await model.call("set_code", code='s("bd*4")'))["version"] == 1, "Ctrl+Enter played nothing"
        await sounding(model)
        await model.call("set_code", code='s("cb*4")', answering=3, **FAR_OFF)
        await tab.shows("#latest-request", "scheduled as version 2")
        await model.call("set_tempo", bpm=100)
        await tab.shows("#latest-request", "scheduled as version 4")
        await home.kill_daemon()
        await model.call("get_session_state")
        await tab.shows("#connection", "Connected")
        assert (await model.call("check_requests"))["requests"] == []
        await tab.press("Control+.")
        assert "was stopped" in (await model.news_of("request_reopened"))["text"]
        await tab.shows("#latest-request", "taken")


async def test_guests_reach_only_their_field_and_see_only_their_requests(home):
    async with model_and_tab(home) as (model, tab):

        async def mash(*shortcuts):
            for keys in shortcuts:
                await tab.press(keys)
                assert await tab.code() == 's("bd*4").room(.5)', keys

        await model.call("start_session", title="Tonight")
        await model.call("play_pattern", code='s("bd*4")', title="Opener")
        await tab.shows(".cm-content", "bd*4")
        await tab.click(".cm-content")
        await tab.do(lambda page: page.keyboard.type(".room(.5)"))
        await ask(tab, "why does my filter click?")
        await mash(*["Control+z"] * 3)
        await open_view(tab, "show")
        await tab.click("#lock")
        await ask(tab, "4711", "#pin")
        await tab.do(lambda page: page.wait_for_selector("#request:focus"))

        await tab.do(lambda page: page.keyboard.type("oops"))
        await mash("Control+z")
        assert "oops" not in await tab.do(lambda page: page.input_value("#request"))
        await mash(*["Control+z"] * 6, "Control+Shift+z", "Control+y")
        focused = []
        for keys in ("Tab", "Tab", "Tab", "Shift+Tab", "Tab"):
            await mash(keys, "Control+z", "Control+a", "Control+x", "Control+v", "Control+f")
            focused.append(await tab.do(lambda page: page.evaluate("document.activeElement.id")))
        assert focused == ["", "lock", "request", "lock", "request"]
        assert await tab.do(lambda page: page.evaluate(PREVENTED)) == [True, True, True, True, False]

        await ask(tab, "an insult")
        await tab.shows(".wishes", "an insult")
        await model.call("answer_request", id=2, message=LONG_ANSWER)
        await tab.shows(".wishes", "The end.")
        assert "my filter" not in await tab.text("#page")
        for size in ((2560, 1440), (844, 390), (390, 844)):
            await resize(tab, *size)
            assert not await small_text(tab)
            assert (await tab.do(lambda page: page.locator("#request").bounding_box()))["height"] >= 32
            is_whole = "(answer) => answer.scrollHeight <= answer.clientHeight + 1"
            assert await tab.do(lambda page, script=is_whole: page.eval_on_selector(".answer", script))
        await assert_accessible(tab)

        await tab.click("#lock")
        await ask(tab, "4711", "#pin")
        await tab.click(".wishes .dismiss")
        await tab.shows(".wishes", "Type one below")
        await ask(tab, "play some dub")
        await tab.shows(".wishes", "play some dub")
        await model.call("start_session", title="Tomorrow")
        await until(lambda: count(tab, ".wishes .empty"))
        assert not tab.browser.errors

"""The music across the death of the daemon, the browser and the page."""

import resource
import socket

import psutil
import trio

from tests.support.home import is_alive, until
from tests.support.page import (
    assert_each_step_once,
    chromium,
    events_until,
    logged,
    model_and_tab,
    sounding,
    state_when,
)


async def test_an_open_page_plays_through_a_killed_daemon(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code="setcps(2)\n" + logged('s("hh*4")', "before"))
        await home.kill_daemon()
        await tab.shows("#connection", "Reconnecting")
        edited = "setcps(2)\n" + logged('s("hh*4")', "meanwhile")
        await tab.type_code(edited)
        await tab.press("Control+Enter")
        await until(lambda: tab.in_stage("__ear.events.at(-1)?.name === 'meanwhile'"))

        state = await state_when(
            model, lambda state: state["playing"] and state["version"] == 2 and state["bar"]
        )
        assert state.text == edited
        await assert_each_step_once(model, await events_until(tab, state["bar"] + 1), 4)
        newest = (await model.call("list_history"))["versions"][0]
        assert (newest["origin"], newest["parent"]) == ("hand", 1)

        for actor in ("page", "piece", "transport"):
            await model.call("restart_device", name=actor)
            state = await state_when(model, lambda state: state["playing"] and state["bar"])
        await assert_each_step_once(model, await events_until(tab, state["bar"] + 1), 4)

        # A stop that reaches a new daemon before the page does.
        await home.kill_daemon()
        await model.call("stop")
        await tab.shows("#bpm", "–")  # noqa: RUF001
        assert not (await state_when(model, lambda state: state["started"]))["playing"]


async def test_the_person_s_stop_holds_although_the_daemon_was_away(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code='s("bd*4")')
        await home.kill_daemon()
        await tab.shows("#connection", "Reconnecting")
        await tab.click("#stop")
        await state_when(model, lambda state: state["started"])
        assert (await model.call("set_tempo", bpm=100))["status"] == "stopped"


async def test_a_stop_reaches_a_page_that_has_seen_more_stops_than_were_stored(home):
    async with model_and_tab(home) as (model, tab):
        psutil.Process((await home.status())["pid"]).rlimit(
            resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY)
        )
        for _ in range(3):
            await model.call("stop")
        await home.kill_daemon()
        await tab.shows("#connection", "Reconnecting")
        await tab.type_code('setcps(2)\nnote("c3*4")')
        await tab.press("Control+Enter")
        await tab.shows("#bpm", "480")
        await model.call("stop")
        await tab.shows("#bpm", "–")  # noqa: RUF001


async def test_a_page_that_plays_keeps_its_address_when_the_port_is_changed(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code='s("bd*4")')
        home.configure(page={"port": port})
        await model.call("restart_device", name="page")
        await model.call("stop")
        await tab.shows("#bpm", "–")  # noqa: RUF001


async def test_a_headless_browser_comes_back_but_not_after_stop_or_quit(home):
    async with home.model() as model:
        assert (await home.actor("page"))["state"] == "idle"
        await model.call("set_code", code='setcps(1)\ns("bd*4")')
        before = await sounding(model)
        first = psutil.Process((await home.actor("page"))["pid"])
        family = first.children(recursive=True)
        token = (await model.call("start"))["url"].partition("token=")[2]
        assert not any(token in " ".join(each.cmdline()) for each in [first, *family] if is_alive(each.pid))

        first.kill()
        await model.news_of("resumed")
        assert (await sounding(model))["bar"] > before["bar"] + 0.5  # the count went on
        await until(lambda: not any(is_alive(each.pid) for each in family))

        await model.call("restart_device", name="page")
        await model.news_of("resumed")
        await sounding(model)

        second = (await home.actor("page"))["pid"]
        await home.kill_daemon()
        await until(lambda: not is_alive(second))
        state = await model.call("get_session_state")
        assert state["playing"] or state["waiting"] or state["resuming"]
        assert (await sounding(model))["version"] == 1

        # A browser that cannot confirm a stop is ended.
        frozen = psutil.Process((await home.actor("page"))["pid"])
        for each in [frozen, *frozen.children(recursive=True)]:
            each.suspend()
        assert (await model.call("stop"))["stopped"]
        assert not is_alive(frozen.pid)

        await model.call("set_code", code='s("bd*4")')
        await home.cli("quit")
        assert (await model.call("set_tempo", bpm=100))["status"] == "stopped"


async def test_no_reply_says_playing_without_a_page_or_before_a_click(home):
    home.configure(page={"browser": "none"})
    async with home.model() as model, chromium(autoplay=False) as browser:
        refusal = await model.refused("set_code", code='s("bd*4")')
        assert "No page is open" in refusal["error"]
        tab = await browser.open(refusal["url"])
        await state_when(model, lambda state: state["started"])

        assert (await model.call("start"))["audio"] == "needs_click"
        assert (await model.call("set_code", code='s("bd*4")'))["status"] == "needs_click"
        state = await model.call("get_session_state")
        assert (state["playing"], state["audio"], state["bar"]) == (False, "needs_click", None)
        await tab.do(lambda page: page.mouse.click(600, 400))
        await sounding(model)


async def test_no_acknowledged_version_is_lost_to_a_killed_daemon(home):
    async with model_and_tab(home) as (model, _tab):
        acknowledged = {}

        async def change_forever():
            for number in range(10_000):
                code = f's("bd").n({number})'
                if not (reply := await model.attempt("set_code", code=code)).failed:
                    acknowledged[reply["version"]] = code

        async with trio.open_nursery() as nursery:
            nursery.start_soon(change_forever)
            for round_number in range(1, 3):
                await until(lambda enough=5 * round_number: len(acknowledged) > enough)
                await home.kill_daemon()
            nursery.cancel_scope.cancel()
        for version, code in acknowledged.items():
            assert (await model.call("get_code", version=version)).text == code

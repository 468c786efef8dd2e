"""When changes take over, how the tempo moves, and what happens when a playing piece goes wrong."""

import random
from itertools import pairwise

import numpy as np
import pytest
import trio
import trio.testing

from tests.support.page import assert_each_step_once, events_until, logged, model_and_tab, state_when

STEPS = 21


async def change_on_the_bar(model, tab, count):
    """Each version has its own awkward tempo, and each event must come from the version whose bar it is."""
    tempos = random.Random(3)
    lines = []
    for number in range(count):
        cps = round(tempos.uniform(1.9, 3.7), 5)
        reply = await model.call(
            "set_code", code=f"setcps({cps})\n" + logged(f's("hh*{STEPS}")', number), at="bar"
        )
        assert reply["status"] == ("scheduled" if number else "playing") and reply["bar"] % 1 == 0
        lines.append((reply["bar"], cps))
        await state_when(model, lambda state, reply=reply: state["version"] == reply["version"])
    events = await events_until(tab, lines[-1][0] + 1)
    await assert_each_step_once(model, events, STEPS)
    for event in events:
        assert event["name"] == max(number for number, (bar, _) in enumerate(lines) if bar <= event["bar"])
    for event, following in pairwise(events):
        if round((following["bar"] - event["bar"]) * STEPS) == 1:
            assert following["at"] - event["at"] == pytest.approx(
                1 / STEPS / lines[event["name"]][1], abs=1e-6
            )
    return events


async def test_changes_on_the_bar_lose_and_double_nothing(home):
    async with model_and_tab(home) as (model, tab):
        await change_on_the_bar(model, tab, 6)


async def test_changes_at_once_lose_and_double_nothing(home):
    async with model_and_tab(home) as (model, tab):
        for number in range(15):
            reply = await model.call(
                "set_code", code=f"setcps({1 + number * 2 / 7})\n" + logged(f's("hh*{STEPS}")', number)
            )
        events = await events_until(tab, reply["bar"] + 1)
        await assert_each_step_once(model, events, STEPS)
        assert [each["name"] for each in events] == sorted(each["name"] for each in events)


async def test_the_latest_waiting_change_wins_and_stop_cancels_it(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code="setcps(2)\n" + logged('s("hh*4")', "first"))
        far = await model.call(
            "set_code", code="setcps(5)\n" + logged('s("hh*4")', "far"), at="phrase", phrase_bars=200
        )
        assert (far["status"], far["bar"]) == ("scheduled", 200)
        await tab.shows("#countdown", "v2")
        state = await model.call("get_session_state")
        assert (state["version"], state["cps"], state["waiting"]) == (1, 2, {"version": 2, "bar": 200})
        assert (await model.call("get_code"))["version"] == 2

        near = await model.call(
            "edit_code",
            edits=[{"old_string": "setcps(5)", "new_string": "setcps(3)"}],
            base=2,
            at="phrase",
            phrase_bars=3,
        )
        assert near["bar"] % 3 == 0
        events = await events_until(tab, near["bar"] + 3)
        assert {(each["name"], each["cps"]) for each in events} == {("first", 2), ("far", 3)}

        await model.call("set_code", code='s("sd")', at="phrase", phrase_bars=200)
        await model.call("stop_music")
        state = await model.call("get_session_state")
        assert (state["version"], state["waiting"], state["playing"]) == (3, None, False)

        # A stop also overtakes a change that is still being checked.
        async def slow_change():
            slow = 'await new Promise(done => setTimeout(done, 600))\ns("bd")'
            await model.attempt("set_code", code=slow)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(slow_change)
            await trio.testing.wait_all_tasks_blocked()
            await model.call("stop")
        assert not (await model.call("get_session_state"))["playing"]


async def test_set_tempo_rewrites_the_code_and_glides(home):
    async with model_and_tab(home) as (model, tab):
        assert "no piece" in (await model.refused("set_tempo", bpm=130))["error"]
        await model.call("set_code", code=logged('s("hh*16")'))
        reply = await model.call("set_tempo", bpm=130)
        assert (reply["cps"], reply["bpm"]) == (0.5417, 130)
        state = await state_when(model, lambda state: state["cps"] == 0.5417)
        assert state.text.startswith("setcpm(130/4)")
        await tab.shows("#bpm", "130")

        glide = await model.call("set_tempo", cps=2, glide_bars=2, at="bar")
        events = [each for each in await events_until(tab, glide["bar"] + 3) if each["bar"] >= glide["bar"]]
        await assert_each_step_once(model, events, 16)
        rates = np.diff([each["bar"] for each in events]) / np.diff([each["at"] for each in events])
        assert (np.diff(rates) > -1e-6).all() and len(set(rates.round(4))) > 8
        assert rates[-1] == pytest.approx(2)

        waltz = await model.call("set_tempo", bpm=90, beats_per_bar=3)
        assert (waltz["bpm"], waltz["cps"]) == (90, 0.5)
        await state_when(model, lambda state: state["bpm"] == 90)

        await model.call("stop")
        stopped = await model.call("set_tempo", bpm=120)
        assert (stopped["status"], stopped["cps"]) == ("stopped", 0.6667)
        assert "either bpm or cps" in (await model.refused("set_tempo", bpm=120, cps=1))["error"]


def going_wrong(how):
    """It passes the check, in which there is no `__ear`, and goes wrong once the test says so."""
    return "setcps(3)\n" + logged(
        f's("hh*4")\n.fmap(v => {{ if (globalThis.__ear?.now) {how}; return v }})', "bad"
    )


@pytest.mark.parametrize("how", ["v.a.b", 's("hh").fast(1e7).query(new State(new TimeSpan(0, 1)))'])
async def test_a_piece_that_throws_later_falls_back(home, how):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code="setcps(2)\n" + logged('s("hh*4")', "good"))
        bad = await model.call("set_code", code=going_wrong(how))
        await events_until(tab, bad["bar"] + 1)
        await tab.in_stage("__ear.now = true")
        news = await model.news_of("late_error")
        assert (news["version"], news["line"]) == (2, 3)
        state = await state_when(model, lambda state: (state["version"], state["cps"]) == (1, 2))
        assert state["playing"] and state["error"]["version"] == 2
        events = await events_until(tab, state["bar"] + 1)
        await assert_each_step_once(model, events, 4)
        assert events[-1]["name"] == "good"
        await tab.shows("#failure", "Version 2 failed")


async def test_a_frozen_stage_is_brought_back(home):
    async with home.model() as model:
        await model.call("set_code", code='setcps(2)\ns("bd*4")')
        freeze = "if (typeof AudioContext === 'function' && getTime() > from + 1) while (true) {}"
        await model.call(
            "set_code", code=f'const from = getTime()\ns("hh*4").fmap(v => {{ {freeze}; return v }})'
        )
        browser = (await home.actor("page"))["pid"]
        assert "froze" in (await model.news_of("late_error"))["message"]
        await state_when(model, lambda state: state["playing"] and state["version"] == 1 and state["peak_db"])
        assert (await home.actor("page"))["pid"] == browser

        # Code that freezes only the live frame, as it is evaluated there, fails its own change.
        live_only = "if (typeof AudioContext === 'function') while (true) {}\ns(\"sd\")"
        assert "froze" in (await model.refused("set_code", code=live_only))["error"]
        await state_when(model, lambda state: state["playing"] and state["version"] == 1 and state["peak_db"])

"""What comes back after a freeze, and what replies say about the piece."""

import resource
import time

import psutil
import trio
import trio.testing

from tests.support.home import until
from tests.support.midi import START, TICK, list_instruments
from tests.support.midi import studio as studio
from tests.support.page import logged, model_and_tab, state_when

FREEZE = "setTimeout(() => { for (;;); })"


def tone(hertz):
    return f'setcps(1)\nfreq("{hertz}*4").s("sine")'


async def pitch_at_the_output(tab):
    async def sounding():
        sound = await tab.hear(0.5)
        return sound.peak > 0.05 and sound

    return round((await until(sounding)).strongest_hz, -2)


async def test_a_change_that_was_replaced_while_it_waited_does_not_come_back(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=tone(300))
        await model.call("set_code", code=tone(600), at="phrase", phrase_bars=256)
        await model.call("set_code", code=tone(900), at="bar")
        await state_when(model, lambda state: state["version"] == 3)
        await tab.in_stage(FREEZE)
        assert (await model.news_of("late_error"))["version"] == 3
        state = await state_when(model, lambda state: state["playing"])
        assert await pitch_at_the_output(tab) == 300
        assert any(
            each["cause"] == "page_lost" and each["seconds"] > 2 for each in state["dropouts"]["latest"]
        )


async def test_the_advice_of_a_refused_edit_works_while_a_change_waits(home):
    async with home.model() as model:
        await model.call("set_code", code=tone(300))
        await model.call("set_code", code=tone(600), at="phrase", phrase_bars=256)
        edits = [{"old_string": "*4", "new_string": "*8"}]
        assert "get_code" in (await model.refused("edit_code", edits=edits, base=1))["error"]
        current = await model.call("get_code")
        assert (current.text, current["playing"]) == (tone(600), False)
        edited = await model.call("edit_code", edits=edits, base=current["version"])
        assert edited["note"] == "Version 2, which waited for bar 256, comes in with this change."


async def test_the_first_state_after_a_killed_daemon_says_that_the_page_plays_on(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=tone(300))
        for _ in range(2):
            await home.kill_daemon()
            state = await model.call("get_session_state")
            assert (state["playing"], state["version"], state["bpm"]) == (True, 1, 240)
        assert await pitch_at_the_output(tab) == 300


async def test_a_change_that_a_stop_drops_does_not_say_that_the_old_one_plays(home):
    async def change():
        slow = "await new Promise((done) => setTimeout(done, 1000))\n"
        refusal = await model.refused("set_code", code=slow * 20 + tone(600))
        assert "stop came first" in refusal["error"] and not refusal.get("still_playing")

    async with home.model() as model, trio.open_nursery() as nursery:
        await model.call("set_code", code=tone(300))
        nursery.start_soon(change)
        await trio.testing.wait_all_tasks_blocked()
        await model.call("get_session_state")  # by whose answer the change has arrived
        await model.call("stop")


async def test_the_volume_can_be_turned_down_on_a_full_disk(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=tone(300))
        daemon = psutil.Process((await home.status())["pid"])
        daemon.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        assert (await model.call("set_volume", db=-40))["db"] == -40

        async def is_down():
            return 0 < (await tab.hear(0.3)).peak < 0.01

        await until(is_down)


async def test_ducking_that_cannot_reach_a_track_is_a_problem(home):
    kick = 'kick: s("bd*4").duckorbit(2)\n'
    async with home.model() as model:
        [problem] = (await model.call("check_code", code=kick + 'pad: note("c3").orbit(2).sc()'))["problems"]
        assert (problem["track"], problem["line"]) == ("kick", 1) and "does not reach pad" in problem[
            "message"
        ]
        fine = kick + 'pad: note("c3").orbit(2)\nbass: note("c2").sc()'
        assert (await model.call("check_code", code=fine))["problems"] == []


async def test_an_edit_while_the_daemon_is_away_takes_its_metre(home):
    async with model_and_tab(home) as (model, tab):
        await model.call("set_code", code=tone(300))
        await home.kill_daemon()
        await tab.shows("#connection", "Reconnecting")
        await tab.type_code("setcps(1) // 3 beats per bar\n" + logged('s("hh*3")'))
        await tab.press("Control+Enter")
        await until(lambda: tab.in_stage("__ear.events.length > 3"))
        assert (await state_when(model, lambda state: state["version"] == 2 and state["bpm"]))["bpm"] == 180


async def test_the_music_follows_a_clock_and_a_new_tempo_waits_until_that_is_gone(home, studio):
    leader = await studio.device("Leader", "out")
    list_instruments(home.path, {"id": "leader", "port": "Leader", "clock": "follow"})
    async with home.model() as model:
        await model.call("set_code", code='s("bd*4")')
        await state_when(
            model,
            lambda state: any(
                "(input)" in each["name"] and each["state"] == "running" for each in state["actors"]
            ),
        )
        leader.play([(0, START), *((0.01 + tick / 40, TICK) for tick in range(40 * 70))], time.monotonic())
        await state_when(model, lambda state: abs(state["bpm"] - 100) < 1, within=60)
        reply = await model.call("set_tempo", bpm=140)
        assert abs(reply["bpm"] - 100) < 5 and reply["following"] == "leader" and "140" in reply["note"]
        assert (await model.news_of("following"))["source"] == "leader"
        leader.unplug()
        await state_when(model, lambda state: state["bpm"] == 140)

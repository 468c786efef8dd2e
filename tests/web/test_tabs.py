"""Two tabs: both show what plays, only one sounds, and the other takes over when that one goes."""

import psutil

from tests.support.home import is_alive, until
from tests.support.page import chromium, model_and_tab, state_when
from tests.support.show import drone, set_list_when
from tests.support.views import count, open_view

PIECE = """setcps(1)
low: note("c3*4").s("sine")
oops: s("nosuchsound")
faint: note("c3").s("sine").gain(0)"""
IS_PAINTED = """() => {
  const canvas = document.querySelector("#spectrum");
  return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
}"""
# Notes the notices that the page sends to the daemon, and the auditions that it sends to its stage.
NOTE_MESSAGES = """() => {
  Object.assign(window, { sent: [], auditions: [] });
  const [send, post] = [WebSocket.prototype.send, MessagePort.prototype.postMessage];
  WebSocket.prototype.send = function (text) {
    sent.push(JSON.parse(text).method);
    return send.call(this, text);
  };
  MessagePort.prototype.postMessage = function (packet, ...rest) {
    if (packet?.method === "audition") auditions.push(packet.params);
    return post.call(this, packet, ...rest);
  };
}"""


async def standby_tab(model, browser):
    tab = await browser.open((await model.call("start"))["url"])
    await tab.shows("#connection", "Standby")
    return tab


async def holds(tab, script):
    await until(lambda: tab.do(lambda page: page.evaluate(script)), what=script)


async def falls_silent(tab):
    async def is_silent():
        return (await tab.hear(0.3)).peak < 1e-4

    await until(is_silent)


async def is_heard(tab, hz):
    async def has_tone():
        sound = await tab.hear(0.3)
        return sound.peak > 0.01 and abs(sound.strongest_hz - hz) < 10

    await until(has_tone, what=f"{hz} Hz")


async def lacks(tab, selector):
    await holds(tab, f"!document.querySelector({selector!r})")


async def test_a_standby_tab_shows_and_works_what_plays(home):
    async with model_and_tab(home) as (model, first):
        await first.do(lambda page: page.evaluate(NOTE_MESSAGES))
        await model.call("set_code", code=PIECE)
        await holds(first, "sent.filter((method) => method === 'pace').length > 2")
        assert not await first.do(lambda page: page.evaluate("sent.includes('mirror')")), "with one tab"

        second = await standby_tab(model, first.browser)
        await second.shows("#bpm", "240")
        await second.shows(".banner.problem", "nosuchsound")
        await until(lambda: count(second, ".lit"))
        await open_view(second, "show")
        await holds(second, "/now playing/i.test(document.querySelector('.now').textContent)")
        await holds(second, IS_PAINTED)

        await open_view(second, "mixer")
        await second.do(lambda page: page.locator(".strip").first.get_by_text("M", exact=True).click())
        await falls_silent(first)
        assert "_low:" in (await model.call("get_code")).text

        fails_later = 'note("c3").filterWhen((at) => at < 40 || nosuchname)'
        await model.call("set_code", code=f"setcps(16)\n{fails_later}")
        await second.shows("#failure", "nosuchname")

        # The tab goes while it holds a fader.
        await model.call("set_code", code=drone(440))
        await lacks(second, "#failure")
        await second.shows(".strip", "tone")
        await second.do(lambda page: page.locator(".strip .fader").first.hover())
        await second.do(lambda page: page.mouse.down())
        box = await second.do(lambda page: page.locator(".strip .fader").first.bounding_box())
        await second.do(lambda page: page.mouse.move(box["x"], box["y"] + box["height"], steps=3))
        await holds(first, "Object.keys(auditions.at(-1) ?? {}).length")
        assert (await second.hear(0.3)).peak == 0
        await second.do(lambda page: page.close())
        await holds(first, "JSON.stringify(auditions.at(-1)) === '{}'")
        await is_heard(first, 440)
        assert not first.browser.errors


async def test_a_standby_tab_takes_the_music_and_the_queue_when_the_playing_tab_goes(home):
    async with model_and_tab(home) as (model, first):
        await model.call("start_session", title="Tonight")
        await model.call("play_pattern", code=drone(330, bpm=480), title="First", bars=2)
        second = await standby_tab(model, first.browser)
        await second.click("#claim")
        await is_heard(second, 330)
        assert (await first.hear(0.3)).peak < 1e-4
        await first.shows("#bpm", "480")

        pieces = [{"code": drone(hz, bpm=480), "title": str(hz), "bars": 2} for hz in (440, 550)]
        await model.call("queue_pieces", pieces=pieces)
        await second.do(lambda page: page.close())
        await first.shows("#connection", "Connected")
        await is_heard(first, 550)
        set_list = await set_list_when(model, lambda found: not found["queued"])
        assert [each["title"] for each in set_list["played"]] == ["First", "440", "550"]
        assert "music_lost" not in [each["kind"] for each in model.news]

        # In silence the newest tab has the music, and gives it back as well.
        await model.call("stop")
        third = await first.browser.open((await model.call("start"))["url"])
        await first.shows("#connection", "Standby")
        await third.do(lambda page: page.close())
        await first.shows("#connection", "Connected")
        await model.call("set_code", code=drone(330))

        async with chromium(autoplay=False) as strict:
            await first.do(lambda page: page.evaluate(NOTE_MESSAGES))
            last = await strict.open((await model.call("start"))["url"])
            model.news.clear()
            # Reading the new tab would count as a click in it, so the first tab shows when it is there.
            await holds(first, "sent.includes('mirror')")
            await first.do(lambda page: page.close())
            assert "clicks" in (await model.news_of("resumed"))["text"]
            state = await model.call("get_session_state")
            assert (state["playing"], state["audio"]) == (False, "needs_click")
            await last.click("#unlock")
            await is_heard(last, 330)


async def test_two_tabs_stay_true_while_the_daemon_is_away(home):
    async with model_and_tab(home) as (model, first):
        await model.call("set_code", code=drone(330))
        second = await standby_tab(model, first.browser)
        await open_view(second, "rig")
        await model.call("dj_speak", text="One moment, please. " * 8)
        await second.shows("#caption", "One moment")
        await home.kill_daemon()
        await lacks(second, "#caption")
        await lacks(second, ".rig :is(.running, button:enabled)")

        await second.do(lambda page: page.keyboard.press("Control+Enter"))
        await second.shows("#failure", "another tab")
        await second.click("#stop")
        await falls_silent(first)
        await second.shows("#play", "Play")

        # The stop in the second tab must not end what is played after it.
        for hz in (440, 550):
            await first.type_code(drone(hz))
            await first.press("Control+Enter")
            await is_heard(first, hz)
        await state_when(model, lambda state: state["playing"] and state["version"] == 3)
        await second.shows("#bpm", "240")
        await holds(second, "!Object.keys(localStorage).some((key) => key.startsWith('unsent'))")
        versions = (await model.call("list_history"))["versions"]
        assert [(each["id"], each["parent"]) for each in versions] == [(3, 2), (2, 1), (1, None)]
        await is_heard(first, 550)
        assert (await second.hear(0.3)).peak == 0

        # A daemon that hangs keeps its socket open. The tab that played is then closed before it returns.
        daemon = psutil.Process((await home.status())["pid"])
        daemon.suspend()
        await first.do(lambda page: page.close())
        await second.click("#stop")
        await second.shows("#notice", "Not stopped")
        await lacks(second, ".rig .running")
        daemon.kill()
        await until(lambda: not is_alive(daemon.pid))
        await state_when(model, lambda state: state["started"] and not state.get("resuming"))
        await second.shows("#connection", "Connected")
        state = await model.call("get_session_state")
        assert (state["playing"], state["waiting"]) == (False, None)
        await lacks(second, "#notice")

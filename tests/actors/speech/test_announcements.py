"""The voice in a real page."""

from functools import partial

import numpy as np
import psutil
import trio

from tests.support.dropouts import retry_after_dropouts
from tests.support.home import until
from tests.support.page import Sound, sounding
from tests.support.show import drone, is_loud, level_db, studio

# Above all that espeak-ng makes, so that the music can be measured under the voice.
HIGH = 15_000
LONG = "This goes on for a good while, and then it goes on some more. " * 8


def voice_of(sound):
    spectrum = np.fft.rfft(sound.samples * np.hanning(len(sound.samples)) ** 0.1)
    spectrum[np.fft.rfftfreq(len(sound.samples), 1 / sound.rate) > 8000] = 0
    return Sound(np.fft.irfft(spectrum), sound.rate)


async def test_the_voice_ducks_the_music_keeps_its_turn_and_starts_on_a_bar(home):
    async with studio(home) as (model, tab, screen):
        await model.call("set_code", code=drone(HIGH))
        await until(lambda: is_loud(tab))

        async def the_music_is_ducked_under_two_in_turn():
            before = level_db(await tab.hear(1), HIGH)

            since = await tab.mark()
            first = await model.call(
                "dj_speak", text="Good evening <b>all</b>, and welcome to the night shift."
            )
            assert (first["status"], first["via"], first["engine"]) == ("speaking", "page", "espeak-ng")
            second = await model.call("dj_speak", text="Second.", wait=True)
            assert second["status"] == "spoken"
            heard = await tab.hear(
                (await tab.mark() - since) / await tab.in_stage("__ear.context.sampleRate"), since
            )
            begin = round(voice_of(heard).onsets()[0] * heard.rate)
            under = Sound(heard.samples[begin : begin + 2 * heard.rate], heard.rate)
            print(f"ducked by {before - level_db(under, HIGH):.1f} dB")
            assert before - level_db(under, HIGH) > 10
            assert voice_of(under).rms_db > level_db(under, HIGH) + 6
            await tab.hear(1.5)
            assert abs(level_db(await tab.hear(1), HIGH) - before) < 0.5
            await screen.shows(tab, "caption", lambda caption: caption is None)
            captions = [each["text"] for each in screen.all("caption") if each]
            assert captions[-2:] == ["Good evening <b>all</b>, and welcome to the night shift.", "Second."]

        await retry_after_dropouts(model, the_music_is_ducked_under_two_in_turn)

        # One high blip a bar, against which the voice's start is measured.
        await model.call("set_code", code=f'setcpm(240/4)\nfreq({HIGH}).s("sine").clip(.05).gain(.5)')

        async def the_voice_starts_on_a_bar():
            rate = (await tab.hear(0.9)).rate
            since = await tab.mark()
            await tab.hear(0.6)  # a blip is an onset only after half a second of quiet
            reply = await model.call("dj_speak", text="On the bar.", at="bar", wait=True)
            assert reply["bar"] % 1 == 0
            heard = await tab.hear((await tab.mark() - since) / rate + 0.1, since)
            voice_at = voice_of(heard).onsets()[0]
            blip_at = min(heard.onsets(level=0.005, gap=0.5), key=lambda at: abs(at - voice_at), default=-1)
            later_blips = (await tab.hear(2.5, since + len(heard.samples))).onsets(level=0.005, gap=0.3)
            assert 0 <= voice_at - blip_at < 0.08
            assert abs((len(heard.samples) / heard.rate + later_blips[-1] - voice_at + 0.5) % 1 - 0.5) < 0.08

        await retry_after_dropouts(model, the_voice_starts_on_a_bar)


async def test_a_stop_cuts_the_voice_and_drops_those_that_wait_even_with_no_daemon(home):
    async with studio(home) as (model, tab, screen):
        await model.call("dj_speak", text=LONG)
        assert (await model.call("dj_speak", text="Never heard."))["status"] == "queued"
        await until(lambda: is_loud(tab))
        assert (await model.call("stop"))["stopped"]
        await tab.hear(0.2)
        assert (await tab.hear(1)).peak < 1e-4
        await screen.shows(tab, "caption", lambda caption: caption is None)

        # The page speaks on while the actor restarts, and the new run knows nothing of that announcement.
        await model.call("dj_speak", text=LONG)
        await until(lambda: is_loud(tab))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(partial(model.call, "restart_device", name="speech"))
            nursery.start_soon(model.call, "stop")
        await tab.hear(0.2)
        assert (await tab.hear(1)).peak < 1e-4

        async def speak_and_be_cut():
            assert (await model.call("dj_speak", text=LONG, wait=True))["status"] == "cut"

        async with trio.open_nursery() as nursery:
            nursery.start_soon(speak_and_be_cut)
            await until(lambda: is_loud(tab))
            await tab.press("Control+.")

        await model.call("set_code", code=drone(440))
        await sounding(model)
        await model.call("dj_speak", text=LONG)
        daemon = psutil.Process((await home.status())["pid"])
        daemon.suspend()  # a killed one would be back at once
        await tab.press("Control+.")
        await until(lambda: is_silent(tab), within=10)
        daemon.resume()
        assert "Never heard." not in str(screen.all("caption"))


async def is_silent(tab):
    return (await tab.hear(1)).peak < 1e-4

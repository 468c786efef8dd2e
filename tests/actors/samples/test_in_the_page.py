"""Samples from the daemon to the speakers, in a real browser."""

import time

import numpy as np
import pytest

from tests.support.dropouts import retry_after_dropouts
from tests.support.home import until
from tests.support.page import model_and_tab
from tests.support.samples import MACHINES, TAUGHT, tone


async def first_sound(model, tab, code, seconds=0.2):
    """Plays from silence. Gives the reply, and the sound from its first loud sample on."""
    return await retry_after_dropouts(model, hear_first_sound, model, tab, code, seconds)


async def hear_first_sound(model, tab, code, seconds):
    await model.call("stop_music")

    async def is_silent():
        return (await tab.hear(0.05)).peak < 0.001

    await until(is_silent)
    mark = await tab.mark()
    reply = await model.call("set_code", code=code)
    sound = await tab.hear(0.1)
    # Up to a point that is surely past the first event.
    sound = await tab.hear((await tab.mark() - mark) / sound.rate + 0.3 + seconds, since=mark)
    assert sound.peak > 0.01, reply
    sound.samples = sound.samples[np.argmax(np.abs(sound.samples) > 0.01) :][: round(seconds * sound.rate)]
    return reply, sound


def once(pattern):
    """One event, and then 40 s of silence: if the first hit is lost, nothing is heard."""
    return f'{pattern}.mask("<1 0!20>")'


async def test_each_source_sounds_at_its_first_hit_and_again_offline(home, server):
    def slowly(content):
        return lambda request: (time.sleep(0.4), request.answer(200, content))

    server.files[f"{MACHINES}/RolandTR909_bd/hit 1.flac"] = tone(660)
    server.add_github("someone/kit", zap=slowly(tone(880)))
    (home.path / "user/Samples/My Vox").mkdir(parents=True)
    (home.path / "user/Samples/My Vox/take #1 100%.wav").write_bytes(tone(1100))
    home.configure(samples=server.settings | {"folders": ["~/Samples"]})
    pieces = {
        once('note("a4").piano()'): 440,
        once('s("bd:1").bank("tr909")'): 660,
        "await samples('github:someone/kit')\n" + once('s("zap")'): 880,
        once('note("e5").s("gm_flute")'): 659,
        once('note("a5").s("sax")'): 880,
        once('s("my_vox")'): 1100,
    }
    for _ in ("cold", "offline, with a new daemon and page"):
        async with model_and_tab(home) as (model, tab):
            for code, hz in pieces.items():
                reply, sound = await first_sound(model, tab, code)
                assert reply["status"] == "playing", reply
                assert "stand_ins" not in reply
                assert sound.strongest_hz == pytest.approx(hz, abs=6), code
        await home.cli("quit")
        server.close()


async def test_offline_the_stand_ins_play_in_tune_and_are_named(home, server):
    server.close()
    home.configure(samples=server.settings)
    async with model_and_tab(home) as (model, tab):
        names = (*TAUGHT, "rolandtr808_sd")
        reply = await model.call("set_code", code=f's("{" ".join(names)}").note("c3")')
        assert reply["problems"] == []
        assert [name for name in names if not any(name in says for says in reply["stand_ins"])] == []
        for name in ("piano", "flute"):
            _, sound = await first_sound(model, tab, once(f'note("a4").s("{name}")'))
            assert sound.strongest_hz == pytest.approx(440, abs=6)

        refusal = await model.refused("set_code", code='note("c3").s("gm_flute")')
        assert "could not be reached" in refusal["error"]
        refusal = await model.refused(
            "set_code", code="await samples('https://samples.test/a.json'); s(\"a\")"
        )
        assert "not a host that samples may come from" in str(refusal)


async def test_a_stand_in_gives_way_to_the_download_that_it_covered(home, server):
    server.files[f"{MACHINES}/RolandTR909_bd/hit 0.flac"] = tone(660)
    server.answering.clear()
    home.configure(samples=server.settings | {"wait_seconds": 0.2})
    code = once('s("bd").bank("RolandTR909")')
    async with model_and_tab(home) as (model, tab):
        reply, sound = await first_sound(model, tab, code)
        assert "built-in bd" in reply["stand_ins"][0]
        assert sound.strongest_hz < 100
        server.answering.set()

        async def is_real():
            return "stand_ins" not in await model.call("check_code", code=code)

        await until(is_real)
        _, sound = await first_sound(model, tab, code)
        assert sound.strongest_hz == pytest.approx(660, abs=6)

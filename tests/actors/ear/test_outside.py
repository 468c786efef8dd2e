"""Sound that the page does not make: a synth on an audio input, and scsynth."""

from pathlib import Path

import psutil
import pytest
import soundfile

from tests.support.dropouts import retry_after_dropouts
from tests.support.home import is_alive, until
from tests.support.jack import peak_hz
from tests.support.midi import studio as studio
from tests.support.supercollider import TONE, supercollider
from tests.support.supercollider import audio as audio


async def test_a_synth_is_heard_and_recorded_on_an_input_that_the_settings_name(studio, home):
    synth, source = await studio.fluidsynth(), "input:fluidsynth"
    home.configure(audio={"inputs": ["fluidsynth", "unplugged"]})
    async with home.model() as model:
        assert source in (await model.refused("listen", source="input:system"))["sources"]
        assert "fluidsynth-midi" in (await model.refused("listen", source="input:unplugged"))["devices"]
        assert (await model.call("listen", source=source, seconds=0.5))["silent"]

        synth.write("prog 0 73\nnoteon 0 69 100")
        path = (await model.call("record", action="start", source=source))["path"]
        heard = await model.call("listen", source=source, seconds=1)
        assert heard["peak_hz"] == pytest.approx(440, abs=4) and heard["lufs"] > -40
        assert 0.4 < heard["seconds"] <= 1 and heard.png_base64
        ended = await model.call("record", action="stop")
        sound, rate = soundfile.read(path)
        assert ended["seconds"] == pytest.approx(len(sound) / rate, abs=0.001) and "interrupted" not in ended
        assert peak_hz(sound) == pytest.approx(440, abs=4)

        path = Path((await model.call("record", action="start", source=source))["path"])
        await until(lambda: path.exists() and path.stat().st_size > 200_000)
        children = psutil.Process((await home.status())["pid"]).children()
        [holder] = [child for child in children if str(path) in child.cmdline()]
        await home.kill_daemon()
        await until(lambda: not is_alive(holder.pid), what="the input is let go")
        assert peak_hz(soundfile.read(path)[0]) == pytest.approx(440, abs=4)


async def test_scsynth_is_heard_and_its_recording_goes_on_after_the_server_returns(audio, home):
    async with supercollider(home, audio) as sc:
        assert "not running" in (await sc.refused("listen", source="supercollider"))["error"]
        assert await sc.pid() is None
        await sc.call("sc_boot_server")
        await sc.run(TONE)
        await sc.call("set_code", code='setcps(1)\nlead: note("a4").s("sine").sc(\'tone\')')

        async def the_track_is_heard_on_the_server_alone():
            heard = await sc.call("listen", source="supercollider")
            assert (
                heard["peak_hz"] == pytest.approx(440, abs=1) and heard["bars"] == 2 and heard["seconds"] <= 2
            )
            heard = await sc.call("listen", bars=1)
            assert heard["silent"] and heard["silent_tracks"] == []
            assert heard["tracks"] == [{"name": "lead", "events": 1, "plays_on": "supercollider"}]

        await retry_after_dropouts(sc.model, the_track_is_heard_on_the_server_alone)

        path = (await sc.call("record", action="start", source="supercollider", path="sc"))["path"]
        await sc.call("record", action="start")
        await until(lambda: soundfile.info(path).duration > 3.5)
        await sc.call("sc_quit_server")
        await sc.call("sc_boot_server")
        assert "further file" in (await sc.news("recording"))["text"]
        await until(lambda: soundfile.info(path.replace("sc.wav", "sc-part2.wav")).frames)
        ended = await sc.call("record", action="stop")
        assert ended["paths"] == [path, path.replace("sc.wav", "sc-part2.wav")]
        assert [other["source"] for other in ended["others"]] == ["page"]
        assert peak_hz(soundfile.read(path)[0]) == pytest.approx(440, abs=1)

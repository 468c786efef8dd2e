"""The engines, with no page. A script stands in for the system's player, and keeps what it is given."""

import os
import shutil
import tempfile
import threading
import wave
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import psutil
import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.runtime.messages import Refusal
from backline.actors.speech import piper
from backline.actors.speech.actor import Speech
from backline.actors.speech.messages import Warm, speakable
from backline.actors.speech.piper_child import LONGEST_PHRASE, phrases
from backline.actors.speech.programs import VOICE_LINES
from backline.actors.speech.settings import SpeechSettings
from tests.support.home import is_alive, until
from tests.support.supervising import supervising, unused

NETWORK = ("HF_", "SSL_", "REQUESTS_CA", "CURL_CA", "HTTPS_PROXY", "https_proxy")


class Speaker:
    def __init__(self, home):
        self.folder = home.path / "bin"
        self.folder.mkdir()
        self.heard = home.path / "heard.wav"
        self.does(f'cp "$1" "{self.heard}"')
        for program in ("espeak-ng", "cp", "sleep"):
            (self.folder / program).symlink_to(shutil.which(program))
        home.env["PATH"] = str(self.folder)

    def does(self, script, name="afplay"):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)


def samples_of(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


@pytest.fixture
def speaker(home):
    home.configure(speech={"engine": "espeak-ng"})
    return Speaker(home)


async def test_hostile_text_is_only_spoken(home, speaker, tmp_path):
    made = tmp_path / "made"
    hostile = {
        "-wfile": "-wfile",
        f"-w{made}": f"-w{made}",
        "$(id)": "$(id)",
        f"$(cp /dev/null {made})": f"$(cp /dev/null {made})",
        "[[volm 0]]": "volm 0",
        "slow \x0180S down": "slow 80S down",
    }
    async with home.model() as model:
        for text, words in hostile.items():
            reply = await model.call("dj_speak", text=text, wait=True)
            assert (reply["status"], reply["via"]) == ("spoken", "afplay")
            await trio.run_process(["espeak-ng", "-s", "175", "-w", tmp_path / "plain.wav", "--", words])
            heard, plain = samples_of(speaker.heard), samples_of(tmp_path / "plain.wav")
            assert np.abs(heard).max() > 0.3
            assert np.array_equal(heard, plain), text
        assert not made.exists()


async def test_voices_rates_and_limits(home, speaker):
    async with home.model() as model:
        usual = await model.call("dj_speak", text="One two three four five.", wait=True)
        fast = await model.call(
            "dj_speak", text="One two three four five.", rate=350, voice="EN-US", wait=True
        )
        assert fast["voice"] == "en-us"
        assert fast["seconds"] < 0.6 * usual["seconds"]
        assert "en-us" in (await model.refused("dj_speak", text="Hello", voice="en_us"))["nearest"]
        await model.refused("dj_speak", text="Hello", voice="../../config.toml")
        assert "no words" in (await model.refused("dj_speak", text=" [...] "))["error"]
        await model.call("dj_speak", text="word " * 200, wait=True)
        assert "1,000" in (await model.refused("dj_speak", text="word " * 200_000))["error"]
        assert (await home.actor("page"))["state"] == "idle"


async def test_a_player_that_fails_gives_way_and_stop_ends_one_that_plays(home, speaker):
    pid = home.path / "pid"
    speaker.does("echo no sound card; exit 1")
    async with home.model() as model:
        assert "no sound card" in (await model.refused("dj_speak", text="Hello", wait=True))["error"]
        speaker.does(f'echo $$ > "{pid}"; sleep 100', name="aplay")
        await model.call("dj_speak", text="word " * 100)
        player = int(await until(lambda: pid.exists() and pid.read_text()))
        for ahead in range(1, 20):
            assert (await model.call("dj_speak", text="More."))["ahead"] == ahead
        assert "20 announcements" in (await model.refused("dj_speak", text="More."))["error"]
        assert (await model.call("stop"))["stopped"]
        assert not is_alive(player)
        assert int(pid.read_text()) == player


async def test_no_player_outlasts_a_stop_of_the_music_or_its_actor_or_daemon(home, speaker):
    pid = home.path / "pid"
    speaker.does(f'echo $$ >> "{pid}"; sleep 100')
    async with home.model() as model:
        endings = (
            lambda: model.call("stop_music"),
            lambda: model.call("restart_device", name="speech"),
            home.kill_daemon,
        )
        for end in endings:
            pid.write_text("")
            await model.call("dj_speak", text="word " * 100)
            assert (await model.call("dj_speak", text="Never heard."))["status"] == "queued"
            player = int(await until(pid.read_text))
            await end()
            await until(lambda player=player: not is_alive(player))
            await model.attempt("get_set_list")  # it may still reach the dying daemon
            assert (await model.call("stop"))["stopped"]
            assert int(pid.read_text()) == player


async def test_piper_gives_way_when_its_voice_cannot_be_downloaded(home, speaker):
    class NoHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), NoHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        home.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
        home.configure(speech={"engine": "auto"}, samples={"download": True})
        async with home.model() as model:
            reply = await model.call("dj_speak", text="Hello", wait=True)
            assert (reply["status"], reply["engine"]) == ("spoken", "espeak-ng")
            assert "Piper" in reply["note"]
        hub.shutdown()


async def test_piper_speaks(home, speaker):
    # Kept between runs, so that the voice is downloaded once.
    voices = Path(tempfile.gettempdir(), f"backline-test-voices-{os.getuid()}")
    voices.mkdir(mode=0o700, exist_ok=True)
    (home.path / "cache").mkdir()
    (home.path / "cache" / "voices").symlink_to(voices)
    home.env |= {name: value for name, value in os.environ.items() if name.startswith(NETWORK)}
    home.configure(speech={"engine": "piper"})
    async with home.model() as model:
        reply = await model.call("dj_speak", text="Good evening, and welcome to the night shift.", wait=True)
        if reply["status"] == "working":
            reply = (await model.news_of("finished", within=120))["result"]
        assert (reply["status"], reply["engine"], reply["voice"]) == ("spoken", "piper", piper.USUAL_VOICE)
        assert 1.5 < reply["seconds"] < 6
        assert samples_of(speaker.heard).std() > 0.05
        assert "no Piper voice" in (await model.refused("dj_speak", text="Hi", voice="../x"))["error"]

        child = psutil.Process((await home.actor("speech"))["pid"])
        child.kill()
        await until(lambda: not child.is_running())
        assert (await model.call("dj_speak", text="[[volm 0]]", wait=True))["seconds"] > 0.5
        assert samples_of(speaker.heard).std() > 0.05

    # The voice is on disk by now, so the actor can be tried alone, with a short patience.
    async with supervising() as supervisor:
        page, settings = unused(supervisor, "page"), SpeechSettings()
        speech = supervisor.add(
            "speech", lambda context: Speech(context, settings, page, home.path / "cache", may_download=False)
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(piper, "IDLE_SECONDS", 0.2)
            assert (await speech.ask(Warm()))["engine"] == "piper"
            loaded = await until(lambda: speech.status.pid)
            await until(lambda: not is_alive(loaded), within=60)
        assert (await speech.ask(Warm()))["engine"] == "piper"  # which it would not be after a failure
        await supervisor.shut_down()


@given(st.text(st.sampled_from("[]\x01\x00\n a-.é") | st.characters()))
def test_no_command_reaches_an_engine(text):
    try:
        words = speakable(text)
    except Refusal:
        assert not any(each.isalnum() for each in text)
    else:
        assert not {"[", "]", *map(chr, range(32))} & set(words)
        assert [*filter(str.isalnum, words)] == [*filter(str.isalnum, text)]


@given(st.lists(st.sampled_from(["word", "end.", "x" * 450, "why?"]), max_size=150).map(" ".join))
def test_piper_gets_short_phrases_and_every_letter(words):
    assert all(len(phrase) <= LONGEST_PHRASE for phrase in phrases(words))
    assert "".join(phrases(words)).replace(" ", "") == words.replace(" ", "")


def test_the_voices_that_say_lists():
    listed = "Alex    en_US  # Hi\nBad News  en_US  # No\nEddy (English (UK)) en_GB  # Hi\nMajed ar_001 # x"
    assert VOICE_LINES["say"].findall(listed) == ["Alex", "Bad News", "Eddy (English (UK))", "Majed"]

"""A saved config.toml takes effect by itself, and a bad one costs nothing."""

import json
import socket
import sys
from contextlib import suppress

import pytest

from tests.support.home import until


def kinds(model):
    return [item["kind"] for item in model.news]


async def restarts(model):
    actors = (await model.call("get_session_state"))["actors"]
    return {actor["name"]: actor.get("restarts", 0) for actor in actors if actor["state"] != "idle"}


async def in_force(home):
    done = await home.cli("config", "--json", check=False)
    return json.loads(done.stdout)["settings"], done.stderr


def sample_folder(home, sound):
    (home.path / sound / sound).mkdir(parents=True)
    (home.path / sound / sound / "one.wav").write_bytes(b"RIFF")
    return str(home.path / sound)


async def knows(model, sound):
    reply = await model.call("get_available_sounds")
    return sound in json.dumps({key: reply[key] for key in reply if key != "news"}) + (reply.text or "")


async def test_a_call_right_after_saving_meets_the_new_settings_and_only_their_actors_restart(home):
    async with home.model() as model:
        assert not await knows(model, "cowbell0")
        before = await restarts(model)
        for number in range(3):
            home.configure(samples={"folders": [sample_folder(home, f"cowbell{number}")]})
            assert await knows(model, f"cowbell{number}")
        assert await restarts(model) == before | {"samples": 3}
        assert "samples.folders" in model.news[0]["text"]


async def test_with_no_call_a_file_saved_by_renaming_moves_what_plays_and_sets_the_log_level(home):
    def receives(listener):
        with suppress(BlockingIOError):
            return b"/dirt/play" in listener.recv(4096)

    with socket.socket(type=socket.SOCK_DGRAM) as old, socket.socket(type=socket.SOCK_DGRAM) as new:
        for listener in (old, new):
            listener.bind(("127.0.0.1", 0))
            listener.setblocking(False)
        old_port, new_port = old.getsockname()[1], new.getsockname()[1]
        home.configure(supercollider={"superdirt_port": old_port})
        async with home.model() as model:
            await model.call("set_code", code='s("bd*8").osc()')
            await until(lambda: receives(old))
            text = (home.path / "config.toml").read_text().replace(str(old_port), str(new_port))
            (home.path / "draft").write_text(text + 'log = {level = "error"}\n')
            (home.path / "draft").replace(home.path / "config.toml")
            await until(lambda: receives(new))
            lines = len(home.logs())
            assert {name for name, count in (await restarts(model)).items() if count} == {"osc"}
            assert len(home.logs()) == lines


@pytest.mark.parametrize("content", ["[samples]\nfolders = [", "[sampels]\n", "", None])
async def test_a_bad_or_lost_file_keeps_the_last_good_settings_also_for_the_next_daemon(home, content):
    home.configure(samples={"folders": [sample_folder(home, "cowbell")]})
    path = home.path / "config.toml"
    good = path.read_bytes()
    async with home.model() as model:
        assert await knows(model, "cowbell")
        path.unlink() if content is None else path.write_text(content)
        assert "last good settings" in (await model.news_of("settings_not_used"))["text"]
        assert await knows(model, "cowbell")
        assert kinds(model) == []
        settings, complaint = await in_force(home)
        assert (settings["samples"]["download"], str(path) in complaint) == (False, True)
        if content == "[sampels]\n":
            await home.kill_daemon()
            assert await knows(model, "cowbell")
        path.write_bytes(good)
        assert "in force again" in (await model.news_of("settings_changed"))["text"]
        path.write_text("# the defaults, but offline\n[samples]\ndownload = false\n")
        assert not await knows(model, "cowbell")
        assert "Back at the default: page.browser" in (await model.news_of("settings_changed"))["text"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")
async def test_a_call_does_not_take_up_a_file_that_is_half_written(home):
    home.configure(samples={"folders": [sample_folder(home, "cowbell")]})
    first, rest = (home.path / "config.toml").read_bytes().split(b"\n", 1)
    async with home.model() as model:
        assert await knows(model, "cowbell")
        with (home.path / "config.toml").open("wb", buffering=0) as file:
            file.write(first + b"\n")
            assert await knows(model, "cowbell")
            file.write(rest)


async def test_with_no_good_settings_ever_only_stopping_works(home):
    good = (home.path / "config.toml").read_text()
    home.configure(page={"brwser": "none"})
    async with home.model() as model:
        assert "Did you mean page.browser?" in (await model.refused("get_session_state"))["error"]
        assert (await model.call("stop"))["stopped"]
        (home.path / "config.toml").write_text(good)
        await model.call("get_session_state")

"""Writes `released_home/` by driving an installation of the first release, commit 9b05937.

    BACKLINE_BIN=<its venv>/bin python -m tests.promises.write_released_home

The folder is that of a daemon killed during a show. Where it names this run's home or Lexicon's address,
a marker is put, which the test replaces.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import trio

from tests.support.home import Home, until
from tests.support.jack import Jack
from tests.support.lexicon import LexiconServer
from tests.support.library_data import small_library
from tests.support.midi import Studio, is_note_on
from tests.support.page import chromium, x_display
from tests.support.supercollider import Editor

FOLDER = Path(__file__).with_name("released_home")
HOME_MARKER, LEXICON_MARKER = "@HOME@", "http://lexicon.invalid"
KEPT = [
    "config.toml",
    "instruments.json",
    "midi-models/*",
    "data/backline.db",
    "run/playing",
    "exports/*.wav",
]
RECORDING_BYTES = 4096
MODEL = {"id": "mono", "name": "Acme Mono", "channels": [1], "controls": {"cutoff": {"cc": 19}}}


def substitute(home, replacements):
    config = home / "config.toml"
    with closing(sqlite3.connect(home / "data" / "backline.db", isolation_level=None)) as db:
        for old, new in replacements.items():
            config.write_text(config.read_text().replace(old, new))
            db.execute(
                "UPDATE memory SET key = replace(key, ?1, ?2), value = replace(value, ?1, ?2)", (old, new)
            )
            db.execute("UPDATE library_changes SET library = replace(library, ?, ?)", (old, new))
        db.execute("VACUUM")


async def use_a_window_and_an_ide(home):
    with x_display() as display, closing(Editor(home)) as editor:
        home.env["DISPLAY"] = display
        home.configure(page={"browser": "auto"}, supercollider={"mode": "attach"})
        await home.cli("sc", "install")
        await editor.start()
        async with home.model() as model:
            await model.call("start")
            await model.call("sc_eval", code=r"Pdefn(\scale, [0, 3, 7])", timeout=40)
            window = psutil.Process((await home.actor("page"))["pid"])
            await model.call("stop")
        await home.cli("quit")
        window.kill()
    del home.env["DISPLAY"]
    await home.cli("sc", "uninstall")
    home.configure(page={"browser": "none"}, supercollider={"mode": "managed"})


async def use_the_devices(home, model, studio):
    await model.call(
        "sc_eval", code=r"Pdef(\bass, Pbind(\degree, 3)); Pdef(\bass).set(\amp, 0.25)", timeout=40
    )
    await model.call("sc_eval", code="~root = 42", keep="root")
    await model.call("set_custom_tags", track_id=1, tags=[2, 3])
    await model.call("audition_track", track_id=2)
    box = await studio.device("Box")
    await model.call("save_midi_model", model=MODEL, confirmed=True)
    banks = [{"name": "Bass", "msb": 0, "sounds": [{"name": "Sub", "program": 0}]}]
    await model.call("save_midi_catalog", model="mono", banks=banks, program_numbering=0, confirmed=True)
    await model.call("save_midi_instrument", id="lead", port="Box", model="mono", confirmed=True)
    await model.call("save_midi_instrument", id="spare", port="Elsewhere", confirmed=True)
    await home.cli("call", "switch_midi_instrument", json.dumps({"id": "spare", "on": False}))
    await model.call("send_midi", instrument="lead", messages=[{"note": "a4", "seconds": 300}])
    await box.gets(is_note_on)


async def play_a_show(model, tab):
    await model.call("set_volume", db=-12)
    await model.call("set_code", code='s("bd*4")', label="Four to the floor", at="now")
    await model.call("set_code", code='s("bd*4, hh*8") // café', label="With hats", at="now")
    await model.call("favorite_version", id=2, name="Keeper")
    await model.call("export_music", format="code", path="hats")
    await model.call("record", action="start", path="set")
    await model.call("start_session", title="Night shift")
    await model.call("set_page_requests", state="on")
    await model.call("play_pattern", code='s("bd*2")', title="Opener", fade_bars=0, bars=4000)

    async def is_on_air():
        return (await model.call("get_set_list"))["now"]

    await until(is_on_air)
    await model.call("queue_pieces", pieces=[{"code": 's("cp*2")', "title": "Second", "bars": 8}])
    for text in ("more cowbell", "slower please"):
        await tab.do(lambda page, text=text: (page.fill("#request", text), page.press("#request", "Enter")))
        await model.call("wait", seconds=20)
    await model.call("answer_request", id=1, message="No cowbell tonight.")


async def write(scratch):
    home, lexicon = Home(scratch / "home"), LexiconServer(small_library()).start()
    studio = Studio(scratch, Jack(period=256, synchronous=True))
    home.env |= studio.jack.env
    home.configure(midi={"api": "jack"}, lexicon={"base_url": lexicon.url}, speech={"engine": "espeak-ng"})
    try:
        studio.jack.start()
        await use_a_window_and_an_ide(home)
        async with home.model() as model, chromium() as browser:
            tab = await browser.open((await model.call("start"))["url"])
            await tab.shows("#connection", "Connected")
            await use_the_devices(home, model, studio)
            await play_a_show(model, tab)
            await home.kill_daemon()
    finally:
        home.close()
        for gear in studio.gear:
            gear.unplug()
        studio.jack.close()
        lexicon.stop()
    substitute(home.path, {str(home.path): HOME_MARKER, lexicon.url: LEXICON_MARKER})
    shutil.rmtree(FOLDER, ignore_errors=True)
    for file in (file for pattern in KEPT for file in home.path.glob(pattern)):
        (copy := FOLDER / file.relative_to(home.path)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
        if copy.suffix == ".wav":
            os.truncate(copy, min(copy.stat().st_size, RECORDING_BYTES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(write, Path(scratch))

"""A folder that the first release wrote opens whole. `write_released_home.py` made it."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.promises.write_released_home import FOLDER, HOME_MARKER, LEXICON_MARKER, substitute
from tests.support.home import until
from tests.support.lexicon import LexiconServer
from tests.support.library_data import small_library
from tests.support.page import chromium

RELEASED_KEYS = {
    "ear.recordings",
    "export.drafts",
    "library.sounding",
    f"library.token {LEXICON_MARKER}",
    *(f"midi.{key}" for key in ("switched_off", "unreleased")),
    *(f"page.{key}" for key in ("address", "has_music", "open", "stopped_epoch", "volume", "window")),
    "piece.head",
    *(f"sclang.{key}" for key in ("ide", "managed")),
    *(f"show.{key}" for key in ("last_changer", "requests_open", "state", "waking")),
}


def stored(folder):
    with closing(sqlite3.connect(f"{(folder / 'data/backline.db').as_uri()}?immutable=1", uri=True)) as db:
        return dict(db.execute("SELECT * FROM memory"))


@pytest.fixture
def lexicon():
    """As the release left it: paired, with the tags of one track changed, and that track's old tags [1]."""
    library = small_library()
    library["tracks"][0]["tags"] = [2, 3]
    server = LexiconServer(library)
    server.tokens["Backline"] = stored(FOLDER)[f"library.token {LEXICON_MARKER}"].strip('"')
    yield server.start()
    server.stop()


def test_the_folder_has_every_key_that_the_release_could_store():
    assert set(stored(FOLDER)) == RELEASED_KEYS


async def test_everything_in_it_opens_and_its_library_change_can_be_undone(home, lexicon):
    await home.kill_daemon()  # so that the next one resumes, and takes up the show and the recording too
    shutil.rmtree(home.path / "data")
    shutil.copytree(FOLDER, home.path, dirs_exist_ok=True)
    substitute(home.path, {HOME_MARKER: str(home.path), LEXICON_MARKER: lexicon.url})
    async with home.model() as model:
        set_list = await model.call("get_set_list")
        assert (set_list["title"], set_list["now"]["title"]) == ("Night shift", "Opener")
        assert [each["title"] for each in set_list["queued"]] == ["Second"]

        versions = (await model.call("list_history"))["versions"]
        assert [(each["id"], each["parent"], each["label"], each.get("favorite")) for each in versions] == [
            (3, 2, "Opener", None),
            (2, 1, "With hats", "Keeper"),
            (1, None, "Four to the floor", None),
        ]
        assert [each["id"] for each in (await model.call("list_history", filter="CAFÉ"))["versions"]] == [2]
        assert (await model.call("get_code", version=2)).text == 's("bd*4, hh*8") // café'
        assert (await model.call("get_code")).text == 's("bd*2")'
        assert (await model.call("record", action="stop"))["path"].startswith(str(home.path / "exports/set"))

        async with chromium() as browser:
            tab = await browser.open((await model.call("start"))["url"])
            await tab.click("#latest-request")
            for text in ("more cowbell", "No cowbell tonight.", "slower please"):
                await tab.shows("body", text)
            await until(
                lambda: tab.do(lambda page: page.get_by_label("Master volume").input_value() == "-12")
            )
            await home.cli("hush", check=False)  # the person ends the show, and with it its limits

        instruments = (await model.call("get_midi_instruments"))["instruments"]
        switches = {each["id"]: each["enabled"] for each in instruments}
        assert switches == {"lead": True, "spare": False, "Box:in": True}  # that port has a stranded note
        assert "Sub" in str(await model.call("search_midi_sounds", instrument="lead"))

        query = r"[Pdef(\bass).source.patternpairs, Pdef(\bass).get(\amp), Pdefn(\scale).source, ~root]"
        found = await model.call("sc_query", expression=query, timeout=45)
        assert found["value"] == [["degree", 3], 0.25, [0, 3, 7], 42]

        await model.call("undo_library_change", change_id=1)
        assert (lexicon.routes.tracks[1]["tags"], lexicon.popups) == ([1], 0)
        assert (await model.call("export_music", format="code", version=1, path="again"))["paths"]
    assert [entry for entry in home.logs() if entry["level"] == "error"] == []

import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from backline.actors.piece import history as history_module
from backline.actors.piece.history import History
from backline.actors.piece.messages import ListHistory
from backline.actors.runtime.store import Store
from tests.support.page import sounding

TEXTS = ['s("bd*4")', 'note("C3").s("Été")', "100% [a_b] *?", 'say "hi"', "ab", "日本語の曲"]


@pytest.mark.parametrize("most_candidates", [1, 1500])
async def test_a_filter_finds_the_same_by_index_and_by_scan(tmp_path, monkeypatch, most_candidates):
    monkeypatch.setattr(history_module, "MOST_CANDIDATES", most_candidates)
    with closing(Store(tmp_path / "db")) as store:
        history = History(store)
        await history.open()
        for text in TEXTS:
            await history.add(text, None, "client", None)
        parts = {text[at : at + size] for text in TEXTS for at in range(len(text)) for size in (1, 2, 3, 7)}
        for wanted in sorted({*parts, *map(str.upper, parts), "bd*5", "a%b", "OR"}):
            found = await history.search(ListHistory(filter=wanted))
            expected = [number for number, text in enumerate(TEXTS, 1) if wanted.lower() in text.lower()]
            assert [each["id"] for each in found["versions"]] == expected[::-1], wanted

        for statement in ("UPDATE versions SET code = ''", "DELETE FROM versions"):
            with pytest.raises(sqlite3.IntegrityError):
                await store.transact(lambda db, statement=statement: db.execute(statement))


async def test_history_through_the_shim(home):
    async with home.model() as model:

        async def ids(**query):
            return [each["id"] for each in (await model.call("list_history", **query))["versions"]]

        assert await model.call("get_code") == {"version": None, "playing": False}
        await model.call("set_code", code='\n// Opener\ns("bd*4")', label="Tuesday dub")
        await sounding(model)
        await model.call("set_code", code='s("hh*8")', at="phrase", phrase_bars=200)
        await model.call(
            "edit_code", edits=[{"old_string": "8", "new_string": "3"}], at="phrase", phrase_bars=200
        )
        restored = await model.call("restore_version", id=1)
        await model.call("favorite_version", id=2, name="Never heard")
        await model.call("stop")
        await home.kill_daemon()

        assert (await model.call("get_code")).text == '\n// Opener\ns("bd*4")'
        versions = (await model.call("list_history"))["versions"]
        assert [(each["id"], each["parent"]) for each in versions] == [
            (restored["version"], 1),
            (3, 2),
            (2, 1),
            (1, None),
        ]
        assert (versions[0]["label"], versions[0]["first_line"]) == ("Tuesday dub", "// Opener")
        assert [each["seconds_played"] for each in versions[1:3]] == [0, 0]
        assert set((await ids(sort="played"))[:2]) == {1, 4}
        assert await ids(filter="TUESDAY") == [4, 1]
        assert await ids(filter="never") == await ids(favorites=True) == [2]
        assert (await model.call("list_history", limit=2, offset=1))["next_offset"] == 3
        yesterday = date.today() - timedelta(days=1)
        assert await ids(since=str(yesterday), until=str(date.today())) == [4, 3, 2, 1]
        assert await ids(until=str(yesterday - timedelta(days=1))) == []
        assert "Today is" in (await model.refused("list_history", since="Tuesday"))["error"]

        await model.call("favorite_version", id=2, name="")
        assert await ids(favorites=True) == []
        assert "from 1 to 4" in (await model.refused("restore_version", id=9))["error"]

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from backline.actors.piece.history import History
from backline.actors.runtime.backup import backup_path
from backline.actors.runtime.salvage import PAGE_BYTES, is_sound
from backline.actors.runtime.store import Slot
from backline.daemon.safekeeping import LOST_CODE, database_path, open_store

LEVEL = Slot("level", int, 0)


def code_of(version):
    """Every tenth is longer than a page."""
    return f"// {version} " + "é" * (5000 if version % 10 == 0 else 200)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKLINE_HOME", str(tmp_path))
    return database_path()


async def opened():
    history = History(store := open_store())
    await history.open()
    return store, history


async def add(store, first, last):
    statement = "INSERT INTO versions (created, origin, code) VALUES (0, 'client', ?)"
    rows = [[code_of(each)] for each in range(first, last + 1)]
    await store.transact(lambda db: db.executemany(statement, rows).rowcount)


def back_up(store):
    return store.database.back_up(lambda: None)


async def codes(store):
    return await store.transact(lambda db: dict(db.execute("SELECT id, code FROM versions")))


def crash(store, path):
    """Leaves the files as a killed daemon would, with the latest changes in the write-ahead log."""
    shutil.copytree(path.parent, copy := path.parent.with_name("copy"))
    store.close()
    shutil.rmtree(path.parent)
    copy.rename(path.parent)


@pytest.mark.parametrize("seed", range(24))
async def test_after_any_damage_each_id_has_its_own_code_or_a_stand_in(path, seed):
    chance = random.Random(seed)
    store, _ = await opened()
    await add(store, 1, 40)
    if has_backup := seed % 4:
        back_up(store)
    await add(store, 41, 80)
    store.close() if seed % 3 else crash(store, path)
    pages = path.stat().st_size // PAGE_BYTES
    if seed % 2:
        os.truncate(path, chance.randrange(path.stat().st_size))
    else:
        with path.open("r+b") as file:
            for page in {chance.randrange(min(pages, 3)), *chance.choices(range(pages), k=4)}:
                os.pwrite(
                    file.fileno(), chance.choice([bytes, chance.randbytes])(PAGE_BYTES), page * PAGE_BYTES
                )

    store, history = await opened()
    if fault := back_up(store):
        await store.repair(fault)
    found = await codes(store)
    assert list(found) == list(range(1, 81))
    lost = [each for each, code in found.items() if code != code_of(each)]
    assert {each: found[each] for each in lost} == dict.fromkeys(lost, LOST_CODE)
    assert not has_backup or min(lost, default=41) > 40
    assert lost == sorted(each for repair in store.database.repairs for each in repair.lost_ids["versions"])
    assert (await history.add("new", 80, "client", None)).id == 81
    assert back_up(store) is None


async def test_the_log_of_an_emptied_file_is_read(path):
    store, history = await opened()
    await add(store, 1, 40)
    store.close()
    store, history = await opened()
    back_up(store)
    await history.add("newest", 40, "client", None)
    await store.set(LEVEL, 3)
    crash(store, path)
    os.truncate(path, 0)
    store, history = await opened()
    assert ((await history.get(41)).code, store.get(LEVEL)) == ("newest", 3)


async def test_a_lost_log_is_noticed(path):
    store, _ = await opened()
    store.close()
    store, _ = await opened()
    await add(store, 1, 2)
    back_up(store)
    await add(store, 3, 3)
    crash(store, path)
    path.with_name("backline.db-wal").unlink()
    store, _ = await opened()
    assert await codes(store) == {1: code_of(1), 2: code_of(2), 3: LOST_CODE}


async def test_a_favourite_removed_since_the_backup_stays_removed(path):
    store, history = await opened()
    await add(store, 1, 2)
    await history.set_favorite(1, "gone")
    back_up(store)
    await history.set_favorite(1, "")
    await history.set_favorite(2, "new")
    await store.repair("a test")
    assert await store.transact(lambda db: dict(db.execute("SELECT * FROM favorites"))) == {2: "new"}


@pytest.mark.parametrize("damage", ["UPDATE version_text_data SET block = x'ff' WHERE id > 10", None])
async def test_a_damaged_copy_never_replaces_the_backup(path, damage):
    store, _ = await opened()
    await add(store, 1, 40)
    back_up(store)
    before = backup_path(path).read_bytes()
    if damage:
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(damage)
    else:
        os.truncate(path, 0)
    assert back_up(store)
    assert backup_path(path).read_bytes() == before and is_sound(backup_path(path))

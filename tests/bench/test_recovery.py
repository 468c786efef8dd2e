"""How soon hush silences a frozen daemon's page, and what a large database costs."""

import os
import sqlite3
import statistics
import time
from contextlib import closing

import psutil
import pytest
import trio

from tests.bench.test_live_coding import piece
from tests.daemon.support import start_probe
from tests.daemon.test_frozen import freeze
from tests.promises.test_hush_and_quit import playing_window


@pytest.mark.parametrize("state", ["frozen", "suspended", "dead"])
async def test_seconds_from_hush_to_silence(home, state):
    home.configure(page={"browser": "none"})
    pid = await start_probe(home)
    async with playing_window(home) as tab:
        async with trio.open_nursery() as nursery:
            if state == "frozen":
                await freeze(home, nursery)
            elif state == "suspended":
                psutil.Process(pid).suspend()
            else:
                await home.kill_daemon()
            since, began = await tab.mark(), time.monotonic()
            await home.cli("hush")
        sound = await tab.hear(time.monotonic() - began + 0.5, since)
    seconds = (abs(sound.samples) > 0.01).nonzero()[0][-1] / sound.rate
    print(f"\n{state} daemon: silent after {seconds:.2f} s, at load {os.getloadavg()[0]:.1f}")
    assert seconds < 2


async def test_a_hundred_thousand_versions_are_backed_up_and_repaired(home):
    async def seconds_of(*command):
        began = time.monotonic()
        await home.cli(*command)
        return time.monotonic() - began

    small_start = await seconds_of("call", "list_history")
    await home.cli("quit")
    database = home.path / "data" / "backline.db"
    with closing(sqlite3.connect(database)) as db, db:
        rows = ((seed, f"take {seed}", piece(6, seed)) for seed in range(100_000))
        db.executemany("INSERT INTO versions (created, origin, label, code) VALUES (?, 'client', ?, ?)", rows)
    start, replies = await seconds_of("call", "list_history"), []
    backup = database.with_name("backline.db.backup")
    async with home.model() as model:
        checking = time.monotonic()
        while backup.stat().st_size < database.stat().st_size // 2:
            began = time.monotonic()
            await model.call("favorite_version", id=1, name=str(began))
            replies.append(time.monotonic() - began)
            await trio.sleep(0.05)
        backed_up = time.monotonic() - checking
    await home.cli("quit")
    megabytes = database.stat().st_size / 1e6
    os.truncate(database, database.stat().st_size // 2)
    repair = await seconds_of("call", "get_code", '{"version": 100000}')
    print(
        f"\n{megabytes:.0f} MB: start {start:.2f} s (empty {small_start:.2f}), "
        f"backup within {backed_up:.1f} s, "
        f"writes meanwhile {statistics.median(replies) * 1000:.1f} ms (worst {max(replies) * 1000:.0f}), "
        f"start with a repair {repair:.1f} s"
    )
    assert start < small_start + 0.5

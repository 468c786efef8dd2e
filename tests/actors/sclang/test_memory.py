import json
import sqlite3
from contextlib import closing

from backline.actors.runtime.store import Store
from backline.actors.sclang.connection.state import Server, State
from backline.actors.sclang.memory import HOSTS, HostMemory, must_wake

RUNNING = Server("running", 42, "127.0.0.1", 57110, 1)
PLAYING = {"Pdef:p": "play(nil, quant: 1)", "Ndef:n": "play(0, vol: 1)"}


async def test_what_the_first_release_stored_opens_whole(tmp_path):
    fields = [["running", 42, "127.0.0.1", 57110, 1], PLAYING, {"Ndef:n": ".set(1)"}, 2, True, "setup"]
    idle = [None, [["off", None, "127.0.0.1", None, 1], {}, {}, 1.0, False, ""]]
    Store(path := tmp_path / "backline.db").close()
    with closing(sqlite3.connect(path)) as db, db:
        rows = [("sclang.managed", json.dumps([41, fields])), ("sclang.ide", json.dumps(idle))]
        db.executemany("INSERT INTO memory VALUES (?, ?)", rows)
    expected = HostMemory(pid=41, state=State(RUNNING, PLAYING, {"Ndef:n": ".set(1)"}, 2, True, "setup"))
    with closing(Store(path)) as store:
        assert store.get(HOSTS["managed"]) == expected and store.get(HOSTS["ide"]) == HostMemory()
        assert must_wake(store)
        expected.live_blocks.add("keep:drums")
        await store.set(HOSTS["managed"], expected)
    with closing(Store(path)) as store:
        assert store.get(HOSTS["managed"]) == expected


def test_proxies_are_remembered_while_their_server_is_away_and_a_stop_outranks_a_late_report():
    memory = HostMemory(state=State(RUNNING, PLAYING))
    memory.follow(State(Server("crashed"), {"Pdef:q": "play"}), server_is_due=True)
    assert (memory.state.server, set(memory.state.playing)) == (RUNNING, {"Pdef:q", "Ndef:n"})
    memory.forget_playing()
    memory.owes_silence = True
    memory.follow(State(RUNNING, PLAYING), server_is_due=False)
    assert memory.state.playing == {}

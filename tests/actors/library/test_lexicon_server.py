"""The stand-in for Lexicon, checked with a client that somebody else wrote against the real one."""

import pytest
import requests
from lexicon import Lexicon

from tests.support.lexicon import DIALECTS, LexiconServer
from tests.support.library_data import random_library, small_library


def client_of(server):
    session = requests.Session()
    session.trust_env = False
    if server.dialect != "old":  # that client does not pair
        session.headers["Authorization"] = f"Bearer {server.api_token}"
    return Lexicon(host="127.0.0.1", port=server.port, raise_on_error=True, session=session)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_lexicon_python_works_against_it(dialect):
    with LexiconServer(small_library(), dialect) as server:
        client = client_of(server)
        assert client.tracks.get(1)["title"] == "Low Sun"
        assert len(client.tracks.list()) == 9
        assert [track["id"] for track in client.tracks.search({"genre": "jungle", "energy": ">7"})] == [2, 7]
        if dialect == "old":  # that client predates the reply that 1.12 gives to an edit
            assert client.tracks.update(3, {"energy": 6})["energy"] == 6
            assert client.tracks.add_tags(1, [3])["tags"] == [1, 3]
        else:
            stored = client.request("PATCH", "/track", json={"id": 3, "edits": {"energy": "+3"}})
            assert stored["data"]["track"]["energy"] == 6
        category = client.tags.categories.add("Mood")
        tag = client.tags.add(category["id"], "Soft")
        assert client.tags.update(tag["id"], label="Softer")["label"] == "Softer"
        assert client.tags.delete(tag["id"]) and client.tags.categories.delete(category["id"])
        made = client.playlists.add("New", playlist_type="playlist", parent_id=10)
        assert client.playlists.tracks.add(made, [3, 1]) and client.playlists.tracks.remove(made, [3])
        assert client.playlists.get_by_path(["Sets", "New"], playlist_type="playlist")["trackIds"] == [1]
        assert client.playlists.get_path(made) == ["Sets", "New"]
        assert client.playlists.delete(made) and made not in server.routes.playlists


def test_the_old_dialect_has_its_quirks():
    with LexiconServer(random_library(1200), "old") as server:
        client = client_of(server)

        def search(**filter):
            return client.request("GET", "/search/tracks", json={"filter": filter, "fields": ["bpm"]})

        assert len(client.tracks.list()) == 1200
        ignored = search(id="5")["data"]
        assert (ignored["total"], len(ignored["tracks"])) == (1200, 1000)
        assert search(bpm=">100 <130")["data"]["total"] == 0
        assert 0 in [track["bpm"] for track in search(bpm="<=110")["data"]["tracks"]]
        assert search(id=5).keys() == {"message"}
        in_folder = client.request("GET", "/playlist", params={"id": 10})["data"]["playlist"]["trackIds"]
        assert len(in_folder) > len(set(in_folder))

"""Writes to Lexicon and their undo, through the shim, in both dialects."""

import copy

import pytest
import trio

from tests.support.lexicon import DIALECTS
from tests.support.lexicon_search import Failure, Thrown
from tests.support.library_data import small_library
from tests.support.library_files import ids, on_lexicon

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)


def tags_of(server):
    return {number: track["tags"] for number, track in server.routes.tracks.items()}


async def test_writing_tracks(home, dialect):
    async with on_lexicon(home, small_library(), dialect) as (model, server):
        await check_refusals(model, server)
        await check_merge_and_undo(model, server)
        await check_partial_failure(model, server)
        await check_two_clients(home, model, server)
        await check_taxonomy(model, server)


async def check_refusals(model, server):
    dub = {"genre": "dub"}
    assert (await model.refused("bulk_apply_tags", tags=["Peak"], filter=dub))["count"] == 4
    server.routes.tracks[4]["genre"] = "Dub"  # newer than the snapshot
    assert (await model.refused("bulk_apply_tags", tags=["Peak"], filter=dub, expected_count=4))["count"] == 5
    await model.refused("bulk_apply_tags", tags=["Peak"], track_ids=[1, 2], expected_count=3)
    await model.refused("bulk_apply_tags", tags=["Peak", "VOCAL"], track_ids=[1])
    assert "Peak" in (await model.refused("set_custom_tags", track_id=1, tags=["Paek"]))["nearest"]
    bad_edits = [
        {"energy": 11},
        {"energy": "+1"},
        {"rating": True},
        {"bpm": 1},
        {"tags": []},
        {"comment": None},
    ]
    for edits in [
        *bad_edits,
        {"key": "H"},
        {"color": "puce"},
        {"archived": 1},
        {"mix": "a[9 more characters]"},
    ]:
        changes = [{"track_id": 1, "add_tags": ["Peak"]}, {"track_id": 2, "edits": edits}]
        assert "Track 2" in (await model.refused("update_tracks", changes=changes))["error"]
    await model.refused("update_tracks", changes=[{"track_id": 1, "add_tags": [2]}] * 2)
    await model.refused("undo_library_change")
    assert server.writes == []


async def check_merge_and_undo(model, server):
    tracks = server.routes.tracks
    tracks[3]["tags"] = [3]  # newer than the snapshot
    before = copy.deepcopy(tags_of(server))
    applied = await model.call("bulk_apply_tags", tags=["peak"], track_ids=[1, 2, 3, 3])
    assert (applied["changed"], applied["unchanged"], tracks[3]["tags"]) == (2, 1, [2, 3])
    assert ids(await model.call("search_tracks", filter={"tags": "Peak"})) == [1, 2, 3]
    assert (await model.call("bulk_apply_tags", tags=["Peak"], track_ids=[1]))["change_id"] is None
    replaced = await model.call("set_custom_tags", track_id=6, tags=["Sound/Brass"])
    assert (replaced["removed"], tracks[6]["tags"]) == (["Dusk", "Vocal"], [3])
    assert (await model.call("undo_library_change"))["undid"] == replaced["change_id"]
    assert "changed nothing" in (await model.refused("undo_library_change"))["error"]
    undone = await model.call("undo_library_change", change_id=applied["change_id"])
    assert undone["undid"] == applied["change_id"] and tags_of(server) == before
    assert ids(await model.call("search_tracks", filter={"tags": "Peak"})) == [2]
    await model.refused("undo_library_change", change_id=applied["change_id"])
    await model.call("undo_library_change", change_id=undone["change_id"])
    assert tracks[1]["tags"] == [1, 2]

    edits = {"energy": 2, "comment": "<b>+1</b>", "color": "teal"}
    await model.call("update_tracks", changes=[{"track_id": n, "edits": edits} for n in (1, 2, 3)])
    tracks[1]["rating"], tracks[2]["energy"] = 5, 4
    tracks[3] |= {"title": "Another", "location": "/another.mp3"}  # as after importing the library anew
    partly = await model.call("undo_library_change")
    assert {each["track_ids"][0]: each["reason"][:15] for each in partly["failed"]} == {
        2: "Someone has cha",
        3: "This id now bel",
    }
    assert [tracks[1][name] for name in ("energy", "comment", "color", "rating")] == [8, "", "", 5]
    assert (tracks[2]["energy"], tracks[3]["energy"]) == (4, 2)


async def check_partial_failure(model, server):
    busy = [Failure(2, "Busy")] * 2

    def trouble(method, path, parameters):
        if method == "PATCH" and parameters["id"] == 1 and busy:
            raise busy.pop()
        if method == "PATCH" and parameters["id"] == 2:
            raise Thrown("database is locked")
        if method == "PATCH" and parameters["id"] == 4:
            parameters["edits"].clear()
        if method == "PATCH" and parameters["id"] == 6:
            server.routes.call(method, path, parameters)
            raise ConnectionResetError

    before, server.before = copy.deepcopy(tags_of(server)), trouble
    reply = await model.call("bulk_apply_tags", tags=[7], track_ids=[1, 2, 99, 4, 5, 6, 7, 8])
    server.before = lambda *request: None
    assert (reply["status"], reply["changed_track_ids"]) == ("partial", [1, 5])
    words = {
        "locked": [2],
        "no track": [99],
        "did not store": [4],
        "unconfirmed": [6],
        "Not attempted": [7, 8],
    }
    for failure, (word, which) in zip(reply["failed"], words.items(), strict=True):
        assert word in failure["reason"] and failure["track_ids"] == which
    assert ids(await model.call("search_tracks", filter={"tags": 7})) == [1, 5, 6]
    assert (await model.call("undo_library_change"))["changed"] == 3 and tags_of(server) == before


async def check_two_clients(home, model, server):
    async def apply(client, tag):
        await client.call("bulk_apply_tags", tags=[tag], track_ids=[5, 7, 8])

    async with home.model() as other:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(apply, model, 1)
            nursery.start_soon(apply, other, 2)
        assert [tags_of(server)[number] for number in (5, 7, 8)] == [[1, 2]] * 3
        await other.call("set_custom_tags", track_id=10, tags=[3])
        await other.call("undo_library_change")
        assert tags_of(server)[10] == [] and tags_of(server)[5] == [1, 2]


async def check_taxonomy(model, server):
    category = await model.call("create_tag_category", label=" Mood ")
    tag = await model.call("create_tag", category="mood", label="Soft")
    assert server.routes.tags[tag["id"]]["categoryId"] == category["id"]
    assert (await model.refused("create_tag", category="Hour", label="Soft"))["id"] == tag["id"]
    await model.refused("create_tag", category="Hour", label=" ")
    server.routes.tracks[9]["tags"] = [tag["id"]]  # archived, and newer than the snapshot
    assert "on 1 tracks" in (await model.refused("undo_library_change", change_id=tag["change_id"]))["error"]
    assert (
        "has tags" in (await model.refused("undo_library_change", change_id=category["change_id"]))["error"]
    )
    server.routes.tracks[9]["tags"] = []
    await model.call("undo_library_change", change_id=tag["change_id"])
    await model.call("undo_library_change", change_id=category["change_id"])
    assert (len(server.routes.tags), len(server.routes.categories)) == (7, 2)

    server.routes.tracks[4]["tags"] = [7]
    await model.call("set_custom_tags", track_id=4, tags=[])
    server.routes.tags[7]["label"] = "A new tag with the old id"
    assert "deleted or renamed" in (await model.refused("undo_library_change"))["error"]


async def test_writing_playlists(home, dialect):
    async with on_lexicon(home, small_library(), dialect) as (model, server):
        playlists = server.routes.playlists
        assert (await model.refused("create_playlist", name="X", track_ids=[1, 99]))["unknown_ids"] == [99]
        await model.refused("create_playlist", name="X", parent_id=11)
        for target in (10, 13, 99, "Sunday"):
            await model.refused("add_tracks_to_playlist", playlist_id=target, track_ids=[1])
        await model.refused("remove_tracks_from_playlist", playlist_id=11, track_ids=[1, 2, 3, 6])
        await model.refused("delete_playlist", playlist_id=11)
        for folder in (10, 7):
            await model.refused("delete_playlist", playlist_id=folder, allow_playlist=True)
        rule = {"field": "energy", "operator": "StringContains", "values": ["7"]}
        assert "NumberBetween" in (await model.refused("create_smartlist", name="X", rules=[rule]))["valid"]
        assert server.writes == []

        made = await model.call("create_playlist", name="New", parent_id="Sets", track_ids=[3, 1, 3])
        assert (made["path"], playlists[made["id"]]["trackIds"]) == ("Sets/New", [3, 1])
        reply = await model.call("add_tracks_to_playlist", playlist_id=made["id"], track_ids=[1, 2])
        assert (reply["added"], playlists[made["id"]]["trackIds"]) == (1, [3, 1, 2])
        await model.refused("undo_library_change", change_id=made["change_id"])
        await model.call("undo_library_change")
        await model.call("undo_library_change")
        assert made["id"] not in playlists
        reply = await model.call("add_tracks_to_playlist", playlist_id=11, track_ids=[1, 2])
        assert (reply["added"], playlists[11]["trackIds"]) == (0, [6, 2, 1, 3])

        await model.call("remove_tracks_from_playlist", playlist_id=11, track_ids=[6, 1, 5])
        assert playlists[11]["trackIds"] == [2, 3]
        await model.call("undo_library_change")
        assert playlists[11]["trackIds"] == [6, 2, 1, 3]
        await model.call("remove_tracks_from_playlist", playlist_id=12, track_ids=[3, 4, 9], allow_empty=True)

        rules = [{"field": "tags", "operator": "TagsIncludes", "values": ["dusk"]}]
        smart = await model.call("create_smartlist", name="Dusk", rules=rules)
        assert smart["tracks"] == 2
        await model.call("delete_playlist", playlist_id=smart["id"])
        restored = await model.call("undo_library_change")
        assert ids(await model.call("get_playlist_tracks", playlist_id=restored["id"])) == [1, 6]

        deleted = await model.call("delete_playlist", playlist_id="Sets/Friday", allow_playlist=True)
        del server.routes.tracks[2]
        await home.kill_daemon()
        await model.attempt("stop")  # may still meet the dying daemon
        assert (await model.call("library_info"))["recent_changes"][0]["change_id"] == deleted["change_id"]
        restored = await model.call("undo_library_change", change_id=deleted["change_id"])
        friday = playlists[restored["id"]]
        assert (friday["name"], friday["parentId"], friday["position"]) == ("Friday", 10, 0)
        assert friday["trackIds"] == [6, 1, 3] and "could not be put back" in restored["note"]

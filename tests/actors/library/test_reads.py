"""Questions to Lexicon, through the shim, in both dialects."""

import json
import threading

import pytest
import trio

from tests.support.home import until
from tests.support.lexicon import DIALECTS
from tests.support.library_data import node, random_library, small_library
from tests.support.library_files import ids, on_lexicon
from tests.support.library_sets import faults

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)


async def test_a_small_library(home, dialect):
    async with on_lexicon(home, small_library(), dialect) as (model, server):
        server.routes.tracks[6]["title"] += "\ud83c"
        await check_overview(model)
        await check_similar(model)
        await check_player(model, server)
        await check_commands(model, server)


async def check_overview(model):
    info = await model.call("library_info")
    assert (info["total"], info["archived"], info["key_notation"]) == (9, 1, "open_key")
    assert info["coverage"] == {"bpm": 8, "key": 9, "energy": 7, "tags": 4}
    assert info["playlists"] == {"folder": 2, "playlist": 3, "smartlist": 1}
    assert info["tags"][0] == {"id": 1, "label": "Dusk", "category": "Hour", "tracks": 2}
    flat = (await model.call("list_playlists"))["playlists"]
    assert flat[1] == {"id": 11, "name": "Friday", "path": "Sets/Friday", "kind": "playlist", "parent_id": 10}
    tree = (await model.call("list_playlists", tree=True))["playlists"]
    assert [[each["id"] for each in top.get("playlists", ())] for top in tree] == [[11, 12], [], [15]]
    assert ids(await model.call("get_playlist_tracks", playlist_id=10)) == [6, 2, 1, 3, 4, 9]
    assert ids(await model.call("get_playlist_tracks", playlist_id="hot")) == [2, 7]
    assert len((await model.refused("get_playlist_tracks", playlist_id="Sunday"))["candidates"]) == 2
    assert ids(await model.call("list_untagged_tracks", playlist_id="Sets/Sunday")) == [3]
    categories = (await model.call("list_custom_tag_categories"))["categories"]
    assert [tag["label"] for tag in categories[0]["tags"]] == ["Dusk", "Peak", "Warm, slow"]
    track = await model.call("get_track", track_id=1)
    assert (track["tags"], track["cuepoints"][0]["name"], track["tempomarkers"][0]["bpm"]) == (
        ["Dusk"],
        "Break",
        172,
    )
    assert (await model.call("search_tracks", filter={"id": 1}, full=True))["tracks"] == [track]
    assert (await model.call("search_tracks", filter={"id": 5}, fields=["bpm"]))["tracks"] == [
        {"id": 5, "bpm": None}
    ]
    assert (await model.refused("get_track", track_id=99))["unknown_ids"] == [99]
    assert (await model.refused("search_tracks", filter={"gnere": "x"}))["nearest"] == ["genre"]
    await model.refused("get_track", track_id=True)
    exported = await model.call("export_playlist", format="rekordbox", playlist_id=11)
    assert 'Name="Break" Type="0" Start="61.500" Num="2"' in await trio.Path(exported["path"]).read_text()


async def check_similar(model):
    similar = await model.call("find_similar_tracks", track_id=1)
    assert [(track["id"], *track["why"].values()) for track in similar["tracks"]] == [
        (2, "same", "-0.6%"),
        (3, "same", "half +0.0%"),
        (4, "same", "2:3 +0.0%"),
    ]
    assert ids(await model.call("find_similar_tracks", track_id=1, key_match="diagonals", ratios=False)) == [
        2,
        7,
    ]
    assert ids(await model.call("find_similar_tracks", track_id=1, filter={"genre": "dub"})) == [3]
    assert "no tempo" in (await model.refused("find_similar_tracks", track_id=5))["error"]


async def check_player(model, server):
    player = server.routes
    assert (await model.call("now_playing"))["track"] is None
    player.loaded, player.position = 2, 100
    change = await model.call("wait_for_track_change")
    assert (change["changed"], change["track"]["id"], change["seconds_left"]) == (True, 2, 200)
    assert not (await model.call("wait_for_track_change", timeout=0))["changed"]
    assert (await model.call("wait_for_track_change", since_track_id=1))["changed"]
    await model.call("stop")
    assert player.actions == [], "the DJ's own playing is left alone"

    playing = await model.call("audition_track", track_id=1, from_seconds=60)
    assert playing["status"] == "playing" and playing["seconds"] > 60 and player.playing_since
    assert (await model.call("stop"))["stopped"] and not player.playing_since
    await check_stop_before_sound(model, server)
    streamed = await model.call("audition_track", track_id=10)
    assert (streamed["track"]["id"], streamed["player_id"]) == (None, "stream:3")
    assert "secret" not in json.dumps(streamed)
    await model.call("run_lexicon_command", action="MusicPlayer_Eject")
    assert (await model.call("wait_for_track_change"))["track"] is None


async def check_stop_before_sound(model, server):
    asked, stopped = threading.Event(), threading.Event()

    def hold(*request):
        asked.set()
        stopped.wait(60)

    server.before = hold
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: model.refused("audition_track", track_id=2))
        await until(asked.is_set)
        await model.call("stop")
        stopped.set()
    assert server.routes.loaded == 1 and not server.routes.playing_since


async def check_commands(model, server):
    player, run = server.routes, "run_lexicon_command"
    player.actions.clear()
    assert "MusicPlayer_Seek" in (await model.call(run))["actions"]
    for action in (
        "Application_Quit",
        "Application_ArchiveSelected",
        "Application_Tags_Clear",
        "PluginRunActionByName",
    ):
        await model.refused(run, action=action, confirmed=True)
    assert "Nothing is loaded" in (await model.refused(run, action="MusicPlayer_Play"))["error"]
    await model.refused(run, action="Application_SetRating", parameters={"amount": 9}, confirmed=True)
    player.loaded, player.selected = 1, [2, 3]
    delete = {"action": "MusicPlayer_DeleteHotcue", "parameters": {"index": 2}}
    asked = await model.call(run, **delete)
    assert asked["targets"] == [{"id": 1, "track": "Ana Lind - Low Sun"}] and "no undo" in asked["undo"]
    player.loaded = 2
    assert "have changed" in (await model.refused(run, **delete, confirmed=True))["error"]
    jump = {"action": "MusicPlayer_Hotcue", "parameters": {"index": 2}}
    assert (await model.call(run, **jump))["status"] == "needs_confirmation"
    rate = {"action": "Application_SetRating", "parameters": {"amount": 4}}
    targets = (await model.call(run, **rate))["targets"]
    assert "cannot say" in targets if server.dialect == "old" else [each["id"] for each in targets] == [2, 3]
    assert player.actions == []
    await model.call(run, **rate, confirmed=True)
    assert ids(await model.call("search_tracks", filter={"rating": 4})) == [2, 3]
    assert "no undo" in (await model.refused("undo_library_change"))["error"]
    player.loaded = 1
    assert (await model.call(run, **jump))["status"] == "sent"


async def pages(model, tool, name, **arguments):
    items, offset = [], 0
    while offset is not None:
        reply = await model.call(tool, offset=offset, **arguments)
        assert len(json.dumps(reply, separators=(",", ":"), ensure_ascii=False)) < 20_000
        items, offset = items + reply[name], reply.get("next_offset")
    return items


async def test_a_large_library_and_the_recipes(home, dialect):
    library = random_library(2500)
    library["playlists"] += [node(100 + n, f"Crate {n}", "2", 10, 5 + n, trackIds=[]) for n in range(400)]
    library["tags"] += [{"id": 100 + n, "label": f"Tag {n}", "categoryId": 2} for n in range(900)]
    tracks = {track["id"]: track for track in library["tracks"]}
    tracks[1] |= {
        "comment": "x" * 90_000,
        "tempomarkers": [{"startTime": n, "bpm": 120} for n in range(2000)],
    }
    async with on_lexicon(home, library, dialect) as (model, server):
        async with trio.open_nursery() as nursery:
            for tool in ("library_info", "list_playlists", "now_playing", "search_tracks") * 3:
                nursery.start_soon(model.call, tool)
        assert server.overlaps == 0
        found = await pages(model, "search_tracks", "tracks", filter={"bpm": ">100 <140"}, limit=5000)
        assert [each["id"] for each in found] == [
            n for n, track in tracks.items() if 100 < track["bpm"] < 140
        ]
        assert len(found) > 1000
        assert len(await pages(model, "get_playlist_tracks", "tracks", playlist_id=11)) == 300
        assert len(await pages(model, "list_playlists", "playlists")) == 403
        assert len(await pages(model, "library_info", "tags")) == 907
        categories = await pages(model, "list_custom_tag_categories", "categories")
        assert sum(len(each["tags"]) for each in categories) == 907
        assert len(await pages(model, "get_track", "tempomarkers", track_id=1)) == 2000
        (huge,) = await pages(model, "search_tracks", "tracks", filter={"id": 1}, full=True)
        assert huge["comment"].endswith("[89500 more characters]")
        long_set = await pages(model, "build_set", "tracks", count=200, seed=1)
        assert len({each["id"] for each in long_set}) == 200

        await tag_the_energetic(model, tracks, library["playlists"][2]["trackIds"])
        await build_and_save_a_set(model, tracks, server)
        await tag_the_newest(model, tracks)

        assert (
            "500 at most"
            in (await model.refused("bulk_apply_tags", tags=[7], filter={}, expected_count=2500))["error"]
        )
        assert (
            "500 at most"
            in (await model.refused("bulk_apply_tags", tags=[7], track_ids=[*range(501)]))["error"]
        )
        assert (await model.call("bulk_apply_tags", tags=[7], track_ids=[*range(1, 501)]))["changed"] == 500


async def tag_the_energetic(model, tracks, friday):
    energetic = {"playlist": "Crates/Friday", "energy": ">7"}
    total = (await model.call("search_tracks", filter=energetic, limit=5))["total"]
    await model.call("bulk_apply_tags", tags=["Tag 0"], filter=energetic, expected_count=total)
    tagged = {number for number, track in tracks.items() if 100 in track["tags"]}
    assert tagged == {number for number in friday if tracks[number]["energy"] > 7} != set()


async def build_and_save_a_set(model, tracks, server):
    built = await model.call(
        "build_set", minutes=90, start_key="6M", energy=[3, 6], prefer={"genre": ["Dub", "Disco"]}, seed=3
    )
    saved = await model.call("create_playlist", name="Sunset", track_ids=built["track_ids"])
    played = [tracks[each] for each in server.routes.playlists[saved["id"]]["trackIds"]]
    assert faults(played, 90, (3, 6)) == [] and played[0]["key"] == "6M" and ids(built) == built["track_ids"]
    assert (
        sum(track["genre"] in ("Dub", "Disco") for track in played) == built["preferred"] > len(played) * 0.7
    )
    assert min(sum(track["genre"] == genre for track in played) for genre in ("Dub", "Disco")) >= 4
    assert built["tracks"][0]["from_previous"] is None and built["tracks"][1]["from_previous"].keys() == {
        "key",
        "tempo",
    }


async def tag_the_newest(model, tracks):
    newest = ids(await model.call("search_tracks", sort="-dateAdded", limit=10))
    assert newest == sorted(tracks, key=lambda number: tracks[number]["dateAdded"], reverse=True)[:10]
    changes = [{"track_id": number, "add_tags": [f"Tag {place + 1}"]} for place, number in enumerate(newest)]
    assert (await model.call("update_tracks", changes=changes))["changed"] == 10
    assert [tracks[number]["tags"][-1] for number in newest] == list(range(101, 111))

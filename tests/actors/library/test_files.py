"""Rekordbox, Engine DJ and Traktor files behind the tools."""

import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyrekordbox import RekordboxXml

from backline.actors.library.model.tracks import FIELDS
from backline.actors.library.sources.files import read_library
from backline.actors.library.sources.rekordbox import path_of
from backline.actors.library.worker.reads.exporting import location_url, rekordbox_xml
from backline.actors.runtime.messages import Refusal
from tests.support.library_data import small_library
from tests.support.library_files import dj_file, fill_engine, ids, rekordbox_text, write_audio

# Tracks, those with a tempo, those with a key, folders besides the root, playlists, entries, cues, markers.
COUNTS = {
    "rekordbox5-demo.xml": (6, 2, 0, 1, 2, 4, 8, 11),
    "rekordbox6-demo.xml": (6, 2, 2, 0, 1, 0, 0, 11),
    "rekordbox5-cues.xml": (2, 2, 2, 0, 0, 0, 24, 2),
    "rekordbox5-odd-locations.xml": (9, 2, 0, 4, 7, 6, 0, 11),
    "traktor-two-tracks.nml": (2, 2, 2, 0, 0, 0, 16, 2),
}
ENGINES = ["engine-empty-2.18.0.db", "engine-empty-2.21.2.db", "engine-empty-3.0.2.db"]

NML = """<?xml version="1.0" encoding="UTF-8"?>
<NML VERSION="20"><COLLECTION>
<ENTRY TITLE="One" ARTIST="Ana"><LOCATION DIR="/:Dub/:" FILE="é 100%.mp3" VOLUME="Gig"/>
<INFO KEY="1d" RANKING="204" IMPORT_DATE="2024/3/7"/><MUSICAL_KEY VALUE="17"/></ENTRY>
<ENTRY TITLE="Two"><LOCATION DIR="/:" FILE="b.mp3" VOLUME="E:"/><MUSICAL_KEY VALUE="0"/></ENTRY>
</COLLECTION><PLAYLISTS><NODE TYPE="FOLDER" NAME="$ROOT"><SUBNODES><NODE TYPE="FOLDER" NAME="Sets"><SUBNODES>
<NODE TYPE="PLAYLIST" NAME="A/B"><PLAYLIST><ENTRY><PRIMARYKEY KEY="E:/:b.mp3"/></ENTRY>
<ENTRY><PRIMARYKEY KEY="E:/:gone.mp3"/></ENTRY><ENTRY><PRIMARYKEY KEY="Gig/:Dub/:e\u0301 100%.mp3"/></ENTRY>
</PLAYLIST></NODE><NODE TYPE="SMARTLIST" NAME="Smart"/></SUBNODES></NODE></SUBNODES></NODE></PLAYLISTS></NML>
"""


def contents(path):
    reading = read_library(path)
    return [reading.table.track(row, FIELDS) for row in range(len(reading.table))], reading.playlists


async def use_every_read_tool(model, folder):
    """Returns the library's counts."""
    info = await model.call("library_info")
    tracks = (await model.call("search_tracks"))["tracks"]
    assert len(tracks) == info["total"] == (await model.call("list_untagged_tracks"))["total"]
    records = [await model.call("get_track", track_id=track["id"]) for track in tracks]
    lists = [each for each in (await model.call("list_playlists"))["playlists"] if each["kind"] == "playlist"]
    entries = [(await model.call("get_playlist_tracks", playlist_id=each["id"]))["total"] for each in lists]
    assert (await model.call("list_custom_tag_categories"))["categories"] == []
    assert (await model.call("now_playing"))["track"] is None
    assert (await model.call("wait_for_track_change"))["changed"] is False
    for track in tracks:
        similar = await model.attempt(
            "find_similar_tracks", track_id=track["id"], key_match="any", tempo_tolerance=20
        )
        assert similar.failed == ("bpm" not in track)
        assert similar.failed or similar["total"] == info["coverage"]["bpm"] - 1
    built = await model.attempt("build_set", count=1, key_match="any")
    assert built["blocked_by"] == ["library"] if not tracks else built["total"] == 1
    relinks = await model.call("find_path_relinks", search_folders=[str(folder)])
    assert relinks["missing"] == info["total"] - info["streaming"]
    exported = await model.call(
        "export_playlist", format="rekordbox", track_ids=[track["id"] for track in tracks]
    )
    assert RekordboxXml(exported["path"]).num_tracks == info["total"]
    assert [track["location"] for track in contents(Path(exported["path"]))[0]] == [
        r["location"] for r in records
    ]
    marks = [sum(len(record[name]) for record in records) for name in ("cuepoints", "tempomarkers")]
    coverage, kinds = info["coverage"], info["playlists"]
    return (
        info["total"],
        coverage["bpm"],
        coverage["key"],
        kinds["folder"],
        kinds["playlist"],
        sum(entries),
        *marks,
    )


async def test_every_read_tool_on_real_files(home, tmp_path):
    source = tmp_path / "Engine Library" / "Database2" / "library"
    source.parent.mkdir(parents=True)
    home.configure(library={"source": source})
    async with home.model() as model:
        for name, counts in (COUNTS | dict.fromkeys(ENGINES, (0,) * 8)).items():
            source.write_bytes(dj_file(name).read_bytes().replace(b"{testLibraryDirectory}", b"/nowhere"))
            assert await use_every_read_tool(model, tmp_path) == counts, name
        for name in ENGINES:
            untouched = fill_engine(dj_file(name), source).read_bytes()
            assert await use_every_read_tool(model, tmp_path) == (4, 3, 3, 1, 2, 3, 1, 0), name
            assert ids(await model.call("get_playlist_tracks", playlist_id="Gigs/Friday")) == [4, 2, 1]
            assert ids(await model.call("get_playlist_tracks", playlist_id="Gigs")) == [3, 4, 2, 1]
            assert ids(await model.call("search_tracks", filter={"key": "C", "rating": 4})) == [1]
            track = await model.call("get_track", track_id=1)
            assert track["location"] == f"{tmp_path}/Music/Café #1+2 100%.mp3"
            assert track["cuepoints"] == [
                {"name": "Drop", "type": "1", "startTime": 2, "position": 1, "color": "#102030"}
            ]
            assert source.read_bytes() == untouched


def test_a_broken_engine_chain_loses_no_entry(tmp_path):
    path = fill_engine(dj_file(ENGINES[2]), tmp_path / "m.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE PlaylistEntity SET nextEntityId = 3 WHERE id = 1")
    reading = read_library(path)
    assert sorted(reading.playlists[1].track_ids) == [1, 2, 4]
    assert any("broken order" in what for what, count in reading.oddities.items() if count)


async def test_a_file_as_the_library(home, tmp_path):
    source, music = tmp_path / "collection.xml", tmp_path / "music"
    names = ["a #1 + b.wav", "100% %41 ?.wav", "Café.wav", unicodedata.normalize("NFD", "Müller & Söhne.wav")]
    tracks = small_library()["tracks"]
    for track, name in zip(tracks, names, strict=False):
        track["location"] = str(write_audio(music / name))
    home.configure(library={"source": "../collection.xml"})
    async with home.model() as model:
        assert "No such file" in (await model.refused("library_info"))["error"]
        source.write_text(rekordbox_text(tracks, {"Friday": [4, 3, 2, 1, 10, 1]}))
        assert ids(await model.call("search_tracks", filter={"key": "9m", "energy": ">7"})) == [1, 2, 8, 9]

        listed = await model.call("export_playlist", format="m3u8", playlist_id="Friday")
        paths = [line for line in Path(listed["path"]).read_text().splitlines() if not line.startswith("#")]
        assert paths == [str(music / names[place]) for place in (3, 2, 1, 0, 0)]
        assert listed["left_out"][0]["track_ids"] == [10] and "missing_files" not in listed
        exported = await model.call("export_playlist", format="rekordbox", playlist_id="Friday", path="f.xml")
        theirs = RekordboxXml(exported["path"])
        assert theirs.get_playlist("Friday").get_tracks() == [4, 3, 2, 1, 10, 1]
        assert [f"/{theirs.get_track(TrackID=n).Location}" for n in (1, 2, 3, 4)] == [
            str(music / n) for n in names
        ]
        assert (theirs.get_track(TrackID=1).Tonality, theirs.get_track(TrackID=1).tempos[0].Battito) == (
            "Fm",
            3,
        )
        assert (
            "exists"
            in (await model.refused("export_playlist", format="m3u8", track_ids=[1], path="f.xml"))["error"]
        )
        itself = await model.refused(
            "export_playlist", format="m3u8", track_ids=[1], path=str(source), overwrite=True
        )
        assert "library itself" in itself["error"]

        writes = {
            "set_custom_tags": {"track_id": 1, "tags": []},
            "bulk_apply_tags": {"tags": ["x"], "track_ids": [1]},
            "update_tracks": {"changes": []},
            "create_tag_category": {"label": "x"},
            "create_tag": {"category": "x", "label": "y"},
            "create_playlist": {"name": "x"},
            "create_smartlist": {"name": "x", "rules": [{}]},
            "add_tracks_to_playlist": {"playlist_id": 1, "track_ids": [1]},
            "remove_tracks_from_playlist": {"playlist_id": 1, "track_ids": [1]},
            "delete_playlist": {"playlist_id": 1},
            "write_tags_to_file": {"track_ids": [1]},
            "find_path_relinks": {"search_folders": [str(music)], "confirmed": True},
            "run_lexicon_command": {},
            "audition_track": {"track_id": 1},
            "undo_library_change": {},
        }
        for tool, arguments in writes.items():
            assert "export_playlist" in (await model.refused(tool, **arguments))["error"], tool

        source.write_text(source.read_text()[:900])
        assert "not well-formed" in (await model.refused("search_tracks"))["error"]
        source.write_text(NML)
        listed = await model.call(
            "get_playlist_tracks", playlist_id="Sets/A/B", fields=["key", "location", "rating"]
        )
        assert [tuple(track.values())[1:] for track in listed["tracks"]] == [
            ("1d", "E:/b.mp3", 0),
            ("9m", "/Volumes/Gig/Dub/é 100%.mp3", 4),
        ]
        assert "1 playlist entries name no track" in (await model.call("library_info"))["warnings"][0]
        assert "only its rules" in (await model.refused("get_playlist_tracks", playlist_id="Smart"))["error"]


@pytest.mark.parametrize(
    "text", [rekordbox_text(small_library()["tracks"], {"A": [2, 1]}), NML], ids=["xml", "nml"]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    empty = 'Year="" Rating="" BitRate="" Colour="" LastPlayed="" Artist='
    forms = [
        text.encode(),
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode(),
        text.replace("UTF-8", "UTF-16").encode("utf-16"),
        text.replace("Artist=", empty)
        .replace("<INFO ", '<TEMPO BPM=""/><INFO PLAYTIME="" BITRATE="" ')
        .encode(),
    ]
    read = []
    for form in forms:
        (tmp_path / "library").write_bytes(form)
        read.append(contents(tmp_path / "library"))
    assert read[0][0] and all(each == read[0] for each in read)


@pytest.mark.parametrize(
    "content",
    [b"", b"<plist/>", b"#EXTM3U\n", b"SQLite format 3\0" + b"x" * 200, bytes(range(255, 0, -1))],
    ids=range(5),
)
def test_what_is_no_library_is_refused_by_name(tmp_path, content):
    (tmp_path / "thing").write_bytes(content)
    with pytest.raises(Refusal, match="thing"):
        read_library(tmp_path / "thing")


@pytest.mark.parametrize(
    ("location", "path"),
    [
        ("file://localhost/Users/dj/Caf%c3%a9%20Dub%20#2+3?.flac", "/Users/dj/Café Dub #2+3?.flac"),
        ("file://localhost/E:/Crates/100%2525.mp3", "E:/Crates/100%25.mp3"),
        ("file://localhost/Music/100% Dub %41.mp3", "/Music/100% Dub %41.mp3"),
        ("file://localhost/soundcloud:tracks:42", "soundcloud:tracks:42"),
        ("file://localhosttidal:tracks:42", "tidal:tracks:42"),
    ],
)
def test_rekordbox_locations(location, path):
    assert path_of(location) == path


PRINTABLE = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1)


@given(PRINTABLE)
def test_any_path_survives_a_location(name):
    assert path_of(location_url(f"/Music/{name}")) == f"/Music/{name}"


@given(st.text(), PRINTABLE)
def test_any_text_survives_an_export(tmp_path_factory, noise, text):
    path = tmp_path_factory.getbasetemp() / "any-text.xml"
    path.write_bytes(rekordbox_xml([{"id": 1, "title": text, "comment": noise, "location": "/a.mp3"}], text))
    tracks, playlists = contents(path)
    assert tracks[0]["title"] == playlists[0].name == text


@pytest.mark.parametrize(
    "head", ['<DJ_PLAYLISTS><COLLECTION Entries="3000000">', '<NML><COLLECTION ENTRIES="3000000">']
)
def test_too_large_a_library_is_refused_before_it_is_read(tmp_path, head):
    (tmp_path / "library").write_text(head)
    with pytest.raises(Refusal, match="1,000,000"):
        read_library(tmp_path / "library")

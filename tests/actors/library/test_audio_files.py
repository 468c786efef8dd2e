"""Writing tags into audio files, and finding files that moved."""

import os
import shutil
import unicodedata
from pathlib import Path

import mutagen
import pytest
import soundfile
from mutagen import id3

from backline.actors.library.worker.writes.audio_tags import read_tags, write_tags
from backline.actors.runtime.messages import Refusal
from tests.support.lexicon import DIALECTS
from tests.support.library_data import small_library
from tests.support.library_files import on_lexicon, write_audio

NEW = {
    "title": ["Café ✓"],
    "artist": ["Ana"],
    "comment": ["new"],
    "year": ["1999"],
    "bpm": ["124"],
    "key": ["9M"],
}


def tag_as_other_programs_do(path, version):
    audio = mutagen.File(path)
    if audio.tags is None:
        audio.add_tags()
    if version is None:
        audio.tags.update(
            {"artist": ["A", "B"], "serato_markers_v2": "AQFD", "description": "kept", "comment": "old"}
        )
        return audio.save()
    for frame in (
        id3.TPE1(encoding=1, text=["A", "B"]),
        id3.GEOB(encoding=0, mime="application/octet-stream", desc="Serato Markers2", data=bytes(range(256))),
        id3.PRIV(owner="TRAKTOR4", data=b"\xff\x00\xfe"),
        id3.POPM(email="traktor@native-instruments.de", rating=204, count=3),
        id3.COMM(encoding=0, lang="eng", desc="iTunNORM", text="0000"),
        id3.COMM(encoding=0, lang="eng", desc="", text="old"),
        id3.TSOP(encoding=0, text="sort name"),  # of v2.4, but iTunes writes it into v2.3
        id3.TSIZ(encoding=0, text="1234"),  # of v2.3 alone
        id3.APIC(encoding=0, mime="image/png", type=3, data=b"\x89PNG"),
    ):
        audio.tags.add(frame)
    return audio.save(v2_version=version, v23_sep=None)


def raw_tags(path):
    audio = mutagen.File(path)
    if isinstance(audio.tags, id3.ID3):
        audio.load(path, translate=False)
        return audio.tags.version, {
            key: getattr(frame, "data", None) or frame.pprint() for key, frame in audio.tags.items()
        }
    return None, dict(audio.tags)


@pytest.mark.parametrize(
    ("kind", "version"), [("mp3", 3), ("mp3", 4), ("aiff", 3), ("wav", 4), ("flac", None), ("ogg", None)]
)
def test_only_the_named_tags_change_and_they_can_be_put_back(tmp_path, kind, version):
    path = write_audio(tmp_path / f"a.{kind}")
    tag_as_other_programs_do(path, version)
    path.chmod(0o640)
    sound, raw, old = soundfile.read(path)[0], raw_tags(path), read_tags(path, list(NEW))
    assert old["artist"] == ["A", "B"]
    write_tags(path, NEW)
    assert read_tags(path, list(NEW)) == NEW and raw_tags(path)[0] == raw[0]
    assert (
        sum(raw_tags(path)[1].get(key) != value for key, value in raw[1].items()) == 2
    )  # artist and comment
    write_tags(path, old)
    assert raw_tags(path) == raw and (soundfile.read(path)[0] == sound).all()
    assert os.listdir(tmp_path) == [path.name] and path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("kind", ["mp3", "aiff", "wav", "flac"])
def test_a_file_without_tags_gets_them(tmp_path, kind):
    write_tags(path := write_audio(tmp_path / f"a.{kind}"), NEW)
    assert read_tags(path, list(NEW)) == NEW


def test_m4a(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("tone.m4a"), tmp_path))
    audio = mutagen.File(path)
    audio["----:com.serato.dj:markersv2"] = [b"\x01\x01cues"]
    audio.save()
    sound, raw, old = (
        path.read_bytes().partition(b"mdat")[2],
        raw_tags(path),
        read_tags(path, [*NEW, "label"]),
    )
    write_tags(path, NEW | {"label": ["Blasé"]})
    assert read_tags(path, [*NEW, "label"]) == NEW | {"label": ["Blasé"]} and mutagen.File(path)["tmpo"] == [
        124
    ]
    write_tags(path, old)
    assert raw_tags(path) == raw and sound and path.read_bytes().endswith(sound)


def test_an_id3v1_tag_keeps_what_only_it_held(tmp_path):
    path = write_audio(tmp_path / "a.mp3")
    v1 = [
        b"TAG",
        *(text.ljust(30, b"\0") for text in (b"Old", b"Ana", b"Album")),
        b"1987",
        b"note".ljust(30, b"\0"),
    ]
    path.write_bytes(path.read_bytes() + b"".join(v1) + b"\xff")
    write_tags(path, {"title": ["New"]})
    assert mutagen.File(path)["TIT2"] == "New"
    assert path.read_bytes()[-128:] == b"".join(v1) + b"\xff"


def test_a_comment_in_a_second_language_is_not_written_over(tmp_path):
    audio = mutagen.File(path := write_audio(tmp_path / "a.mp3"))
    audio.add_tags()
    for language in ("eng", "deu"):
        audio.tags.add(id3.COMM(encoding=0, lang=language, desc="", text=language))
    audio.save()
    with pytest.raises(Refusal, match="other tags"):
        write_tags(path, {"comment": ["new"]})


def test_a_file_that_cannot_be_replaced_safely_is_left(tmp_path):
    locked, linked, junk = (
        write_audio(tmp_path / "a.mp3"),
        write_audio(tmp_path / "b.mp3"),
        tmp_path / "c.mp3",
    )
    locked.chmod(0o444)
    os.link(linked, tmp_path / "twin.mp3")
    junk.write_bytes(b"not audio")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in (locked, linked, junk):
        with pytest.raises(Refusal):
            write_tags(path, NEW)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_files_through_the_shim(home, tmp_path, dialect):
    async with on_lexicon(home, small_library(), dialect) as (model, server):
        await check_relinks(model, server, tmp_path / "new")
        await check_file_tags(model, server.routes.tracks, tmp_path / "tagged")


async def check_relinks(model, server, new):
    tracks = server.routes.tracks

    def moved(number, name, seconds=3):
        path = write_audio(new / name, seconds)
        old = unicodedata.normalize("NFC", f"/nowhere/Old Disk/{name}")
        tracks[number] |= {"location": old, "sizeBytes": path.stat().st_size, "duration": seconds}
        return path

    first, second = moved(1, "Dub/a #1 + 100%.wav"), moved(2, unicodedata.normalize("NFD", "Jungle/Café.wav"))
    write_audio(new / "Other" / first.name, 9)  # the same name, but another recording
    shutil.copy(moved(3, "Dub/twice.wav"), new / "Other")
    write_tags(moved(4, "retagged.wav"), {"title": [tracks[4]["title"]]})
    write_tags(moved(5, "01 Intro.wav"), {"title": ["Somebody else's intro"]})
    tracks[7]["location"] = str(moved(6, "taken.wav"))
    tracks[8]["location"] = "/Volumes/Not Plugged In/a.mp3"
    (new / "again").symlink_to(new / "Dub")
    folders = [str(new), str(new / "Dub"), str(new / "again")]

    proposed = await model.call("find_path_relinks", search_folders=folders)
    assert {each["track_id"]: each["status"] for each in proposed["relinks"]} == {
        1: "found",
        2: "found",
        4: "found",
        3: "ambiguous",
        5: "uncertain",
        6: "uncertain",
        8: "not_found",
        9: "not_found",
    }
    assert proposed["moved_folders"] == [{"from": "/nowhere/Old Disk/", "to": f"{new}/", "tracks": 3}]
    assert "/Volumes/Not Plugged In" in proposed["warning"]
    await model.refused("find_path_relinks", search_folders=[str(new / "absent")])
    assert server.writes == []
    applied = await model.attempt("find_path_relinks", search_folders=folders, confirmed=True)
    if server.dialect == "old":
        assert applied.failed and "before 1.12" in applied["error"] and server.writes == []
        return
    assert applied["changed"] == 3 and [tracks[n]["location"] for n in (1, 2)] == [str(first), str(second)]
    await model.call("undo_library_change")
    assert tracks[1]["location"] == "/nowhere/Old Disk/Dub/a #1 + 100%.wav"


async def check_file_tags(model, tracks, folder):
    mp3, flac = write_audio(folder / "a.mp3"), write_audio(folder / "b.flac")
    write_tags(mp3, {"title": ["Old"], "key": ["Fm"], "bpm": ["171.98"], "comment": ["only in the file"]})
    (folder / "link.flac").symlink_to(flac)
    tracks[1]["location"], tracks[2]["location"] = str(mp3), str(folder / "link.flac")
    untouched = mp3.read_bytes()
    shown = await model.call("write_tags_to_file", track_ids=[1, 2, 8, 10])
    assert (shown["would_change"], shown["problems"], mp3.read_bytes()) == (2, 2, untouched)
    assert shown["files"][0]["changes"] == {
        "title": {"from": "Old", "to": "Low Sun"},
        "artist": {"from": None, "to": "Ana Lind"},
        "genre": {"from": None, "to": "Dub"},
    }
    written = await model.call("write_tags_to_file", track_ids=[1, 2, 8, 10], confirmed=True)
    assert written["changed_track_ids"] == [1, 2] and (folder / "link.flac").is_symlink()
    assert read_tags(mp3, ["title", "comment"]) == {"title": ["Low Sun"], "comment": ["only in the file"]}
    write_tags(flac, {"title": ["Typed since"]})
    assert (await model.call("undo_library_change"))["failed"][0]["track_ids"] == [2]
    assert read_tags(mp3, ["title", "artist"]) == {"title": ["Old"], "artist": []}

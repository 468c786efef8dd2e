"""Library files and audio files for tests, and the wiring of a home to a library."""

import shutil
import sqlite3
import struct
import zlib
from contextlib import asynccontextmanager, closing
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
import soundfile

from tests.support.lexicon import LexiconServer

DJ_DATA = Path(__file__).parents[3] / "shared" / "data" / "dj"


def dj_file(name):
    if not DJ_DATA.is_dir():
        pytest.skip("other people's library files are not here (../shared/data/dj)")
    return DJ_DATA / name


@asynccontextmanager
async def on_lexicon(home, library, dialect):
    """A model whose Backline uses a Lexicon server of this test's own."""
    with LexiconServer(library, dialect) as server:
        home.configure(lexicon={"base_url": server.url})
        async with home.model() as model:
            yield model, server


def ids(reply):
    return [track["id"] for track in reply["tracks"]]


def rekordbox_text(tracks, playlists=()):
    """`tracks` are Lexicon-shaped; `playlists` maps a name to ids."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<DJ_PLAYLISTS Version="1.0.0">', "<COLLECTION>"]
    for track in tracks:
        attributes = {
            "TrackID": track["id"],
            "Name": track["title"],
            "Artist": track["artist"],
            "Genre": track["genre"],
            "Tonality": track["key"],
            "AverageBpm": f"{track['bpm']:.2f}",
            "TotalTime": int(track["duration"]),
            "DateAdded": track["dateAdded"][:10],
            "Size": track.get("sizeBytes", 0),
            "Comments": f"{track['key']} - Energy {track['energy']}" if track["energy"] else "",
            "Location": "file://localhost/" + quote(track["location"].removeprefix("/"), safe="/:#+?"),
        }
        written = " ".join(f"{name}={quoteattr(str(value))}" for name, value in attributes.items())
        lines.append(f'<TRACK {written}><TEMPO Inizio="0.1" Bpm="120.00" Metro="4/4" Battito="3"/></TRACK>')
    lines += ["</COLLECTION>", '<PLAYLISTS><NODE Type="0" Name="ROOT">']
    for name, entries in dict(playlists).items():
        lines += [
            f'<NODE Type="1" KeyType="0" Name={quoteattr(name)}>',
            *(f'<TRACK Key="{each}"/>' for each in entries),
        ]
        lines.append("</NODE>")
    return "\n".join([*lines, "</NODE></PLAYLISTS>", "</DJ_PLAYLISTS>", ""])


def packed(data):
    return struct.pack(">I", len(data)) + zlib.compress(data)


def fill_engine(empty, path):
    """Four tracks, one from another drive, and a folder whose playlist has been reordered by dragging."""
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(empty, path)
    slots = [(b"", -1.0)] * 8
    slots[1] = (b"Drop", 88200.0)
    cues = struct.pack(">q", 8) + b"".join(
        bytes([len(label)]) + label + struct.pack(">d", at) + b"\xff\x10\x20\x30" for label, at in slots
    )
    with closing(sqlite3.connect(path)) as db, db:
        (uuid,) = db.execute("SELECT uuid FROM Information").fetchone()
        db.executemany(
            "INSERT INTO Track (title, artist, path, length, bpmAnalyzed, bpm, key, rating, dateAdded, "
            "originDatabaseUuid, originTrackId) VALUES (?, ?, ?, 300, ?, ?, ?, 80, 1741521600, ?, ?)",
            [
                ("In C", "Ana", "../Music/Café #1+2 100%.mp3", 124.02, 124, 0, None, None),
                ("In Am", "Bo", "../Music/b.mp3", None, 125, 1, None, None),
                ("Unanalysed", None, "../Music/c.mp3", None, None, None, None, None),
                ("Visitor", "Cy", "../Music/d.mp3", 123.0, 123, 2, "another-drive", 1),
            ],
        )
        holder, key = ("PerformanceData", "trackId") if "3.0" in empty.name else ("Track", "id")
        blobs = packed(struct.pack(">dd", 44100, 1e7)), packed(cues)
        db.execute(f"UPDATE {holder} SET beatData = ?, quickCues = ? WHERE {key} = 1", blobs)
        for title, parent in (("Gigs", 0), ("Friday", 1), ("Loose", 0)):
            db.execute(
                "INSERT INTO Playlist (title, parentListId, nextListId, isPersisted) VALUES (?, ?, 0, 1)",
                (title, parent),
            )
        db.executemany(
            "INSERT INTO PlaylistEntity (id, listId, trackId, databaseUuid, nextEntityId) "
            "VALUES (?, ?, ?, ?, ?)",
            [(1, 2, 1, uuid, 0), (2, 2, 2, uuid, 1), (3, 2, 1, "another-drive", 2), (4, 1, 3, uuid, 0)],
        )
    return path


def write_audio(path, seconds=1.0, pitch=440):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.2 * np.sin(np.arange(int(seconds * 8000)) * pitch / 8000 * 2 * np.pi), 8000)
    return path

"""Invented libraries, in the shape of Lexicon's records."""

import random
from datetime import UTC, datetime

GENRES = (
    "Dub",
    "Deep House",
    "Techno",
    "Disco",
    "Highlife",
    "Ambient",
    "Garage",
    "Breaks",
    "Jazz",
    "Electro",
)
GENRE_TEMPOS = (110, 121, 132, 117, 108, 95, 134, 136, 102, 128)
WORDS = (
    "Amber",
    "River",
    "Signal",
    "Velvet",
    "Harbour",
    "Orbit",
    "Café",
    "Static",
    "Meadow",
    "Ember",
    "Tide",
)


def node(playlist_id, name, kind, parent_id, position, **more):
    return {"id": playlist_id, "name": name, "type": kind, "parentId": parent_id, "position": position} | more


def taxonomy():
    labels = [
        (1, "Dusk"),
        (1, "Peak"),
        (2, "Brass"),
        (2, "Vocal"),
        (2, "vocal"),
        (2, "Funk/Soul"),
        (1, "Warm, slow"),
    ]
    return {
        "categories": [{"id": 1, "label": "Hour", "position": 0}, {"id": 2, "label": "Sound", "position": 1}],
        "tags": [
            {"id": number, "label": label, "categoryId": category, "position": number, "shortcut": None}
            for number, (category, label) in enumerate(labels, start=1)
        ],
    }


def random_track(number, chance, artists=500):
    genre = chance.randrange(len(GENRES))
    title, artist = (
        f"{chance.choice(WORDS)} {chance.choice(WORDS)} {number}",
        f"Artist {chance.randrange(artists)}",
    )
    added = datetime.fromtimestamp(1_500_000_000 + chance.randrange(250_000_000), UTC)
    return {
        "id": number,
        "title": title,
        "artist": artist,
        "albumTitle": f"Album {number // 8}",
        "genre": GENRES[genre],
        "key": f"{chance.randint(1, 12)}{chance.choice('MMD')}",
        "bpm": round(chance.gauss(GENRE_TEMPOS[genre], 5), 2) if chance.random() > 0.03 else 0,
        "energy": chance.randint(1, 10) if chance.random() > 0.3 else 0,
        "rating": chance.randint(0, 5),
        "duration": round(chance.uniform(180, 480), 2),
        "year": chance.randint(1970, 2026),
        "sizeBytes": chance.randrange(5_000_000, 60_000_000),
        "location": f"/nowhere/Music/{artist}/{title}.{chance.choice(('mp3', 'flac'))}",
        "dateAdded": added.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        "tags": sorted(chance.sample(range(1, 5), chance.choice((0, 0, 1, 2)))),
    }


def random_library(count, seed=0):
    chance = random.Random(seed)
    tracks = [random_track(number, chance, max(count // 8, 1)) for number in range(1, count + 1)]
    playlists = [node(7, "ROOT", "1", None, 0), node(10, "Crates", "1", 7, 0)]
    for place, name in enumerate(("Friday", "Sunday")):
        entries = chance.sample(range(1, count + 1), min(count, 300))
        playlists.append(node(11 + place, name, "2", 10, place, trackIds=entries))
    return taxonomy() | {"tracks": tracks, "playlists": playlists}


def small_library():
    rows = [
        (1, "Ana Lind", "Low Sun", "Dub", "9M", 172, 8, [1]),
        (2, "Bo Okafor", "Near Miss", "Jungle", "04A", 171, 9, [2, 3]),
        (3, "Céline Roy", "Half Light", "Dub Techno", "Fm", 86, 3, []),
        (4, "Dee", "Triplet", "Disco", "F minor", 114.67, 0, [4]),
        (5, "Eli", "Raw Take", "Dub", "4a", 0, 0, []),
        (6, "Fen", "Clash", "Jungle", "3D", 172, 7, [1, 4]),
        (7, "Gus", "Diagonal", "Jungle", "10D", 172, 10, []),
        (8, "Ana Lind", "Low Sun (Original Mix)", "Dub", "9M", 172, 8, []),
        (9, "Hal", "Shelved", "Dub", "9M", 172, 9, [1]),
        (10, "!!!", "Streamed", "Disco", "1M", 123.98, 5, []),
    ]
    names = ("id", "artist", "title", "genre", "key", "bpm", "energy", "tags")
    tracks = [dict(zip(names, row, strict=True)) for row in rows]
    for track in tracks:
        track["duration"], track["location"] = 300, f"/nowhere/{track['title']}.mp3"
        track["dateAdded"] = f"2025-03-{track['id']:02}T12:00:00.000Z"
    cue = {
        "id": 1,
        "trackId": 1,
        "name": "Break",
        "type": "1",
        "startTime": 61.5,
        "endTime": None,
        "position": 2,
    }
    tracks[0] |= {
        "cuepoints": [cue],
        "tempomarkers": [{"id": 1, "trackId": 1, "startTime": 0.11, "bpm": 172}],
    }
    tracks[8] |= {"archived": 1}
    tracks[9] |= {"type": "1", "location": "beatport:/tracks/3"}  # Beatport's id is also one of the library's
    rule = {"field": "energy", "operator": "NumberGreaterThan", "values": [8], "or": False}
    playlists = [
        node(7, "ROOT", "1", None, 0),
        node(10, "Sets", "1", 7, 0),
        node(11, "Friday", "2", 10, 0, trackIds=[6, 2, 1, 3]),
        node(12, "Sunday", "2", 10, 1, trackIds=[3, 4, 9]),
        node(13, "Hot", "3", 7, 1, smartlist={"matchAll": True, "rules": [rule]}),
        node(14, "Old", "1", 7, 2),
        node(15, "Sunday", "2", 14, 0, trackIds=[]),
    ]
    return taxonomy() | {"tracks": tracks, "playlists": playlists}

"""Libraries that hide one set among dead ends, a judge of sets, and a greedy walk to compare with.

The judge knows the rules by itself, and shares no code with the set builder.
"""

import random
from itertools import pairwise

TEMPO_TOLERANCE = 0.06
ENERGY_TOLERANCE = 2
ARC = (3, 8)


def neighbours(key):
    number, letter = int(key[:-1]), key[-1]
    other = "D" if letter == "M" else "M"
    return [key, f"{number % 12 + 1}{letter}", f"{(number - 2) % 12 + 1}{letter}", f"{number}{other}"]


def mixes(first, second):
    in_tempo = abs(second["bpm"] / first["bpm"] - 1) <= TEMPO_TOLERANCE + 1e-9
    return in_tempo and second["key"] in neighbours(first["key"]) and first["artist"] != second["artist"]


def arc_at(arc, elapsed, track, minutes):
    return arc[0] + (arc[1] - arc[0]) * min((elapsed + track["duration"] / 2) / (minutes * 60), 1)


def faults(tracks, minutes, arc=ARC):
    found, elapsed = [], 0
    if not all(mixes(first, second) for first, second in pairwise(tracks)):
        found.append("a step does not mix")
    if len({(track["artist"], track["title"]) for track in tracks}) < len(tracks):
        found.append("a recording plays twice")
    for track in tracks:
        if (
            track["energy"]
            and abs(track["energy"] - arc_at(arc, elapsed, track, minutes)) > ENERGY_TOLERANCE + 1e-6
        ):
            found.append("off the arc")
        elapsed += track["duration"]
    if abs(elapsed / (minutes * 60) - 1) > 0.02 + 1e-9:
        found.append("wrong length")
    return found


def hidden_set(seed):
    """The tracks, the hidden set's first track and its minutes.

    The hidden set climbs in tempo almost as fast as is allowed, and is a little off the arc. Each dead end
    is a clutch of tracks that mix with one of its tracks and with each other, sit right on the arc, and
    lead nowhere, since none mixes with a later track of the set.
    """
    chance, tracks = random.Random(seed), []

    def add(key, bpm, energy, duration, **same):
        number = len(tracks) + 1
        track = {"title": f"Track {number}", "artist": f"Artist {number}", "key": key, "bpm": round(bpm, 2)}
        tracks.append(track | {"energy": energy, "duration": duration, "location": f"/{number}.mp3"} | same)
        return tracks[-1]

    lengths = [chance.randint(200, 420) for _ in range(chance.randint(12, 18))]
    minutes, elapsed, path = sum(lengths) / 60, 0, []
    key, bpm = f"{chance.randint(1, 12)}M", chance.uniform(80, 90)
    for length in lengths:
        energy = round(arc_at(ARC, elapsed, {"duration": length}, minutes)) + chance.choice((-1, 0, 1))
        path.append(add(key, bpm, energy if chance.random() > 0.15 else 0, length))
        key, bpm, elapsed = (
            chance.choice(neighbours(key)[1:]),
            bpm * chance.uniform(1.04, 1.058),
            elapsed + length,
        )
    elapsed = 0
    for place, track in enumerate(path[:-3]):
        elapsed += track["duration"]
        for _ in range(chance.randint(4, 12)):
            decoy = {"key": chance.choice(neighbours(track["key"])), "artist": None}
            decoy |= {
                "bpm": round(track["bpm"] * chance.uniform(0.96, 1.005), 2),
                "duration": chance.randint(200, 420),
            }
            if not any(mixes(decoy, later) for later in path[place + 1 :]):
                energy = round(arc_at(ARC, elapsed, decoy, minutes))
                made = add(decoy["key"], decoy["bpm"], min(energy, 5), decoy["duration"])
                if chance.random() < 0.2:  # a second file of the same recording
                    add(
                        **{
                            name: made[name]
                            for name in ("key", "bpm", "energy", "duration", "title", "artist")
                        }
                    )
    for _ in range(200):  # and plenty that is no use at all
        add(
            f"{chance.randint(1, 12)}D",
            chance.uniform(40, 60),
            chance.randint(0, 10),
            chance.randint(200, 420),
        )
    assert not faults(path, minutes)
    chance.shuffle(tracks)
    for number, track in enumerate(tracks, start=1):
        track["id"] = number
    return tracks, path[0], minutes


def greedy_walk(tracks, first, minutes):
    """Always the track that fits best right now."""
    walk, elapsed = [first], first["duration"]
    while elapsed < minutes * 60 * 0.98:
        played, options = {(each["artist"], each["title"]) for each in walk}, []
        for track in tracks:
            if mixes(walk[-1], track) and (track["artist"], track["title"]) not in played:
                off = abs(track["energy"] - arc_at(ARC, elapsed, track, minutes)) if track["energy"] else 1.4
                if off <= ENERGY_TOLERANCE and elapsed + track["duration"] <= minutes * 60 * 1.02:
                    options.append(
                        (off**2 + 12 * abs(track["bpm"] / walk[-1]["bpm"] - 1), track["id"], track)
                    )
        if not options:
            break
        walk.append(min(options)[2])
        elapsed += walk[-1]["duration"]
    return walk

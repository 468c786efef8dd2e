import random

import numpy as np
import pytest

from backline.actors.library.messages import MixRules, Shape
from backline.actors.library.model.table import Table
from backline.actors.library.planning.pool import Brief
from backline.actors.library.planning.sets import find_set
from backline.actors.runtime.messages import Refusal
from tests.support.library_data import random_library
from tests.support.library_sets import ARC, faults, hidden_set, mixes


def build(tracks, first=None, seed=0, rules=None, allowed=None, **shape):
    table = Table.of(tracks)
    playable = table["bpm"] > 0
    chosen = playable & (True if allowed is None else np.isin(table["id"], allowed))
    openers = table["id"] == first["id"] if first else chosen
    brief = Brief(table, chosen, openers, np.ones(len(table)), Shape(**shape), rules or MixRules(), seed)
    return [tracks[row] for row in find_set(brief, playable)]


def chain(count=6, **columns):
    plain = {"key": "1M", "bpm": 120, "duration": 300, "energy": 0}
    return [
        plain
        | {"id": n, "title": f"T{n}", "artist": f"A{n}"}
        | {name: values[n % len(values)] for name, values in columns.items()}
        for n in range(count)
    ]


@pytest.mark.parametrize("seed", range(15))
def test_the_hidden_set_is_found(seed):
    tracks, first, minutes = hidden_set(seed)
    assert faults(build(tracks, first, minutes=minutes, energy=ARC), minutes) == []


def test_a_set_is_found_exactly_when_trying_everything_finds_one():
    def exists(walk):
        if walk and not faults(walk, 30):
            return True
        if sum(track["duration"] for track in walk) > 30 * 60 or {*faults(walk, 30)} - {"wrong length"}:
            return False
        return any(exists([*walk, track]) for track in tracks if not walk or mixes(walk[-1], track))

    outcomes = []
    for seed in range(60):
        chance = random.Random(seed)
        tracks = chain(13)
        for track in tracks:
            track |= {"key": f"{chance.randint(1, 4)}{chance.choice('MD')}", "bpm": chance.uniform(112, 130)}
            track |= {"energy": chance.randint(0, 9), "duration": chance.randint(200, 420)}
            track |= {"artist": f"A{chance.randrange(6)}"}
        outcomes.append(exists([]))
        if outcomes[-1]:
            assert faults(build(tracks, minutes=30, energy=ARC), 30) == []
        else:
            with pytest.raises(Refusal, match="No set exists"):
                build(tracks, minutes=30, energy=ARC)
    assert 10 < sum(outcomes) < 50


def test_a_seed_repeats_a_set_and_another_changes_it():
    tracks = random_library(5000)["tracks"]
    first, again, other = (build(tracks, seed=seed, minutes=90, energy=ARC) for seed in (1, 1, 2))
    assert first == again != other
    assert faults(first, 90) == faults(other, 90) == []


def test_count_and_minutes_hold_together_and_overlap_shortens_each_mix():
    tracks = random_library(3000)["tracks"]
    built = build(tracks, minutes=60, count=15, overlap_seconds=30)
    assert len(built) == 15
    assert sum(track["duration"] for track in built) - 14 * 30 == pytest.approx(3600, rel=0.02)
    assert len({track["id"] for track in build(tracks, count=500)}) == 500


def test_a_guest_artist_does_not_play_twice_running():
    tracks = chain(3, artist=["Ana", "Bo feat. Ana", "Cy"])
    assert build(tracks, count=3)[1]["artist"] == "Cy"


def test_half_time_is_used_only_on_request():
    tracks = chain(4, bpm=[86, 172])
    assert len(build(tracks, count=4, rules=MixRules(ratios=True))) == 4
    with pytest.raises(Refusal):
        build(tracks, count=4)


@pytest.mark.parametrize(
    ("blocker", "tracks", "more"),
    [
        ("key", chain(key=["1M", "6M"]), {}),
        ("tempo", chain(bpm=[100, 140]), {}),
        ("energy", chain(energy=[2]), {"energy": [2, 9]}),
        ("artist", chain(artist=["Ana"]), {}),
        ("length", chain(duration=[280]), {}),
        ("filter", chain(), {"allowed": [1, 2]}),
        ("count", chain(), {"count": 2}),
        ("tempo key", chain(key=["1M", "6M"], bpm=[100, 140]), {}),
        ("library", chain(title=["Same"], artist=["Ana"]), {}),
    ],
)
def test_what_blocks_a_set_is_named(blocker, tracks, more):
    with pytest.raises(Refusal, match="No set exists") as refusal:
        build(tracks, minutes=25, **more)
    assert refusal.value.details["blocked_by"] == blocker.split()

import random
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.library.model import keys
from backline.actors.library.model.filters import FILTER_FIELDS, Matcher, sorted_rows
from backline.actors.library.model.names import Label, Taxonomy, pick
from backline.actors.library.model.table import LARGEST_LIBRARY, Table, require_size
from backline.actors.library.model.tracks import recording_of
from backline.actors.runtime.messages import Refusal
from tests.support.library_data import random_track, small_library

TAGS = Taxonomy(
    [Label(1, "Hour", "Hour")],
    [
        Label(tag["id"], tag["label"], f"C{tag['categoryId']}/{tag['label']}")
        for tag in small_library()["tags"]
    ],
)


def matching(filter, tracks=None):
    async def taxonomy():
        return TAGS

    async def members(name):
        return [1, 2]

    table = Table.of(tracks or small_library()["tracks"])
    try:
        Matcher(table, taxonomy, members).matching(filter).send(None)
    except StopIteration as done:
        return table["id"][done.value].tolist()


@pytest.mark.parametrize("text", ["04A", "4a", "9m", "9M", "Fm", "F minor", " f MIN ", "E#m"])
def test_every_spelling_of_f_minor_is_one_key(text):
    assert keys.open_key(keys.read_key(text)[0]) == "9m"


@pytest.mark.parametrize(
    "row", ["1D 8B C", "4M 11A F#m Gbm F♯min", "6D 1B B", "6M 1A Abm G#m", "11D 6B Bb A# B-flat", "12M 7A Dm"]
)
def test_the_notations_agree(row):
    (key,) = {keys.read_key(text)[0] for text in row.split()}
    assert [keys.open_key(key).upper(), keys.camelot(key), keys.musical(key)] == row.split()[:3]


def test_every_key_survives_every_notation():
    for name in (keys.open_key, keys.camelot, keys.musical):
        assert [keys.read_key(name(key))[0] for key in range(24)] == list(range(24))


@given(st.text(max_size=8) | st.from_regex(r"\d{1,3}[a-z]", fullmatch=True))
def test_any_text_is_a_key_or_none(text):
    key, notation = keys.read_key(text)
    assert (key in range(24)) if notation else key == keys.NO_KEY


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({"genre": "DUB"}, [1, 3, 5, 8]),
        ({"genre": {"is": "dub"}, "bpm": ">0"}, [1, 8]),
        ({"genre": {"not": ["dub", "jungle"]}}, [4, 10]),
        ({"artist": "celine"}, [3]),
        ({"artist": "Ce\u0301line"}, [3]),
        ({"artist": "!!!"}, [10]),
        ({"text": "lind sun original"}, [8]),
        ({"bpm": ">=86 <=124"}, [3, 4, 10]),
        ({"bpm": ">100, <120"}, [4]),
        ({"bpm": "<=110"}, [3]),
        ({"bpm": 124}, [10]),
        ({"bpm": "171~172"}, [2]),
        ({"bpm": "none"}, [5]),
        ({"bpm": 0}, [5]),
        ({"energy": ">7"}, [1, 2, 7, 8]),
        ({"energy": [3, "9-10"]}, [2, 3, 7]),
        ({"energy": "!8", "genre": "dub"}, [3]),
        ({"key": "4A"}, [1, 2, 3, 4, 5, 8]),
        ({"key": "1M"}, [10]),
        ({"tags": "none"}, [3, 5, 7, 8, 10]),
        ({"tags": ["dusk", 2]}, [1, 2, 6]),
        ({"tags": {"all": ["Dusk", "Vocal"]}}, [6]),
        ({"tags": {"any": ["Dusk"], "none": ["C2/Vocal"]}}, [1]),
        ({"archived": True}, [9]),
        ({"tags": False, "energy": True}, [3, 7, 8, 10]),
        ({"id": [2, 3, 99]}, [2, 3]),
        ({"id": {"not": [1, 2, 3, 4, 5]}}, [6, 7, 8, 10]),
        ({"playlist": "x", "file_type": ".MP3"}, [1, 2]),
    ],
)
def test_filters(filter, expected):
    assert matching(filter) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-03-09", [2]),
        (">2025-03-09", [3, 4]),
        ("<=2025-03-09", [1, 2]),
        ("2025-03", [1, 2, 3]),
        ("2025-03-09..2025-03-31", [2, 3]),
        ("2025-03-09-2025-03-31", [2, 3]),
        ("2024-2025", [1, 2, 3, 4]),
        (">=2025-03-09 <2025-12", [2, 3]),
        ("none", [5]),
    ],
)
def test_dates_are_local_days(text, expected):
    times = ["2025-03-08T23:59", "2025-03-09T00:00", "2025-03-31T23:59", "2025-12-31T23:59"]
    tracks = [
        {"id": n, "dateAdded": datetime.fromisoformat(at).astimezone().isoformat()}
        for n, at in enumerate(times, 1)
    ]
    assert matching({"dateAdded": text}, [*tracks, {"id": 5}]) == expected


@pytest.mark.parametrize(
    "filter",
    [
        *(
            {"mood": "x"},
            {"genre": None},
            {"genre": " "},
            {"genre": []},
            {"genre": {"like": "x"}},
            {"playlist": True},
        ),
        *({"bpm": "fast"}, {"bpm": "124-118"}, {"bpm": "124,5"}, {"bpm": "120 124"}, {"key": "13A"}),
        *({"dateAdded": "03/09/2025"}, {"dateAdded": "2025-02-30"}, {"archived": "yes"}),
        *({"tags": "Dawn"}, {"tags": "VOCAL"}, {"tags": {"all": []}}, {"genre": ["x"] * 201}),
    ],
)
def test_a_filter_that_cannot_be_applied_is_refused(filter):
    with pytest.raises(Refusal):
        matching(filter)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123456789<>=!-~., anoe", max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["not", "is", "all", "x"]), inner)
    ),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(FILTER_FIELDS), VALUES, min_size=1, max_size=2))
def test_any_filter_and_its_opposite_divide_the_library_or_are_refused(filter):
    name, value = next(iter(filter.items()))
    try:
        both = matching({name: value}) + matching({name: {"not": value}})
    except Refusal:
        return
    assert sorted(both) == [each for each in range(1, 11) if each != 9 or name == "archived"]


@given(st.integers(90, 140), st.integers(0, 20))
def test_a_range_is_what_python_says(low, width):
    tracks = [random_track(number, random.Random(number)) for number in range(1, 60)]
    expected = [track["id"] for track in tracks if low <= track["bpm"] <= low + width]
    assert matching({"bpm": f"{low}-{low + width}"}, tracks) == expected
    assert matching({"bpm": f">={low} and <={low + width}"}, tracks) == expected


def test_sorting_puts_the_unset_last_both_ways():
    table = Table.of(small_library()["tracks"][:5])
    for sort, expected in [
        ("bpm", [3, 4, 2, 1, 5]),
        ("-bpm", [1, 2, 4, 3, 5]),
        ("genre, -artist", [4, 5, 1, 3, 2]),
    ]:
        assert table["id"][sorted_rows(table, np.arange(5), sort)].tolist() == expected


def test_labels_are_matched_exactly_and_then_without_case_if_that_is_unique():
    names = ["Vocal", "vocal", " dusk ", "Funk/Soul", "C2 / Funk/Soul", "Warm, slow", 3]
    assert [pick("tag", name, TAGS.tags).id for name in names] == [4, 5, 1, 6, 6, 7, 3]
    with pytest.raises(Refusal, match="more than one"):
        pick("tag", "VOCAL", TAGS.tags)


def test_files_of_one_recording_are_one_and_a_remix_is_another():
    def recording(title, artist="Ana Lind", **more):
        return recording_of({"id": 1, "title": title, "artist": artist} | more)

    same = [
        "low sun",
        "Low Sun (Original Mix)",
        "Low Sun [2011 Remaster]",
        "Low Sun (feat. Bo)",
        "Low Sun - Radio Edit",
    ]
    assert {*map(recording, same), recording("Low Sun", "Ana Lind feat. Bo")} == {recording("Low Sun")}
    others = [recording("Low Sun (Bo Remix)"), recording("Low Sun", mix="Dub"), recording("Low Sun", "Bo")]
    assert recording("Low Sun") not in others


def test_a_tag_called_none_is_not_taken_for_untagged(monkeypatch):
    monkeypatch.setitem(TAGS.labels, 9, "None")
    with pytest.raises(Refusal, match="called None"):
        matching({"tags": {"all": ["None"]}})


def test_the_largest_library():
    require_size(LARGEST_LIBRARY)
    with pytest.raises(Refusal, match="1,000,000"):
        require_size(LARGEST_LIBRARY + 1)

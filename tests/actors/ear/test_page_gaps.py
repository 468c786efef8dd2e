import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.ear.sources.page_gaps import PageGaps
from backline.actors.page.protocol import Dropout

BLOCK = 8192 / 48000
BEGAN = 1000.0


def played(seconds, stalls=(), delays=(), speed=1.0):
    """`stalls` stop the audio clock, and `delays` only hold the blocks up. Each is (position, seconds)."""
    gaps, jitter, arrived = PageGaps(), random.Random(1), 0.0
    for number in range(1, round(seconds / BLOCK) + 1):
        position = number * BLOCK
        due = BEGAN + position / speed + sum(length for at, length in stalls if at < position)
        held = sum(length for at, length in delays if position - BLOCK <= at < position)
        arrived = max(arrived, due + held + jitter.uniform(0, 0.003))
        gaps.note_arrival(arrived, position)
    return gaps


@given(st.lists(st.tuples(st.floats(0, 10), st.floats(0, 3)), max_size=3))
def test_blocks_that_are_only_delayed_are_no_gap(delays):
    assert played(25, delays=delays).within(25) == []


@given(st.floats(0.2, 9), st.floats(0.12, 20))
def test_a_stall_is_named_with_its_place_and_length(at, seconds):
    [gap] = played(10, stalls=[(at, seconds)]).within(10)
    assert gap.position == pytest.approx(at, abs=BLOCK + 0.001)
    assert (gap.seconds, gap.cause) == (pytest.approx(seconds, abs=0.01), "stalled")


@pytest.mark.parametrize("speed", [0.9999, 1.0001])
def test_hours_of_drift_neither_make_a_gap_nor_hide_one(speed):
    [gap] = played(7200, stalls=[(60, 0.3)], speed=speed).within(7200)
    assert gap.seconds == pytest.approx(0.3, abs=0.01)


def test_the_pages_dropouts_count_once_and_only_inside_the_stretch():
    gaps = played(10, stalls=[(2, 1)])
    reports = [
        (-3, 0.2, "late_events"),
        (2.1, 1.05, "overload"),
        (7, 0.05, "late_events"),
        (12, 1, "overload"),
    ]
    for at, seconds, cause in reports:
        gaps.note_dropout(Dropout(BEGAN + at, seconds, None, cause, 0))
    first, second = gaps.within(10)
    assert first == (pytest.approx(2, abs=BLOCK), 1.05, "overload")
    assert second == (pytest.approx(6, abs=0.01), 0.05, "late_events")

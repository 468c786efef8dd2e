import pytest
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.formats.tempo_map import Segment, TempoMap

CPS = st.floats(0.01, 50)


@given(CPS, CPS, st.floats(0.25, 256), st.floats(-4, 300))
def test_time_and_bar_are_inverse_through_a_ramp(first, last, bars, bar):
    seconds = 2 * bars / (first + last)
    tempo = TempoMap((Segment(100, 0, first, (last - first) / seconds), Segment(100 + seconds, bars, last)))
    assert tempo.bar_at(tempo.time_at(bar)) == pytest.approx(bar, abs=1e-6)
    assert tempo.segments[0].bar_at(100 + seconds) == pytest.approx(bars)
    assert min(first, last) - 1e-9 <= tempo.cps_at(tempo.time_at(bar)) <= max(first, last) + 1e-9

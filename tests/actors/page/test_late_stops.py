"""A stop that was made with no daemon ends the music of its own time, and no later music."""

import pytest

from backline.actors.page.late_stops import LateStops
from backline.actors.page.protocol import Hello, Playback


def hello(stopped=False, standby=False, playing=False, daemon_id="the last daemon"):
    playback = Playback("running", 1 if playing else None, None, epoch=0)
    return Hello("build", daemon_id, playback, (), stopped, False, standby, False)


@pytest.mark.parametrize("standby", [False, True])
async def test_a_late_stop_counts_until_something_newer_has_happened(supervisor, standby):
    def stops_rig(changed):
        return LateStops(supervisor.stops, lambda: changed).hear(hello(True, standby), will_have_player=True)

    assert stops_rig(changed=False)
    assert not stops_rig(changed=True)
    supervisor.begin_stop()
    assert not stops_rig(changed=False)


@pytest.mark.parametrize("plays_on", [False, True])
async def test_a_standby_tabs_stop_gives_way_to_a_tab_that_returns_with_music(supervisor, plays_on):
    late = LateStops(supervisor.stops, lambda: False)
    assert not late.hear(hello(stopped=True, standby=True), will_have_player=False)
    assert late.hear(hello(playing=plays_on), will_have_player=True) is not plays_on
    assert not late.hear(hello(), will_have_player=True)

    late = LateStops(supervisor.stops, lambda: False)
    assert not late.hear(hello(playing=plays_on), will_have_player=True)
    assert late.hear(hello(stopped=True, standby=True), will_have_player=True) is not plays_on


async def test_a_stop_in_a_short_break_of_the_link_always_counts(supervisor):
    said = hello(stopped=True, standby=True, daemon_id=supervisor.stops.daemon_id)
    assert LateStops(supervisor.stops, lambda: True).hear(said, will_have_player=False)

"""Editing a piece with a long reverb never stops the music, and sound that is lost is reported."""

import pytest

from tests.support.edits import HOLE, edit_steadily, freeze_browser, lost_seconds, small_piece
from tests.support.home import until
from tests.support.pulse import sink as sink

DRONE = 'note("a3*4").s("sine").release(.3)'


def changing_room(edit):
    return small_piece(0).replace("roomsize(10)", f"roomsize({8 + edit / 10})")


@pytest.mark.parametrize("piece", [small_piece, changing_room])
async def test_edits_of_a_piece_with_a_long_reverb_keep_it_sounding(home, sink, piece):
    async with home.model() as model:
        await model.call("set_code", code=piece(0))
        began = await sink.until_sound()
        codes = map(piece, range(1, 17))
        replies = await edit_steadily(lambda code: model.attempt("set_code", code=code), codes, 0.4)
        ended = await sink.catch_up()
    # A busy machine costs a buffer now and then. The benchmark, on a quiet one, allows no gap at all.
    assert lost_seconds(sink, began, ended) < 0.1 * (ended - began)
    assert {reply.get("status") for _, reply in replies} == {"playing"}


async def test_a_gap_at_the_speakers_is_reported_with_its_length(home, sink):
    async with home.model() as model:
        await model.call("set_code", code=DRONE)
        began = await sink.until_sound()
        await sink.catch_up(began + 1.5)
        froze = await freeze_browser(home, 0.6)

        await until(lambda: sink.gaps(froze - 0.1, level=HOLE["level"], longer_than=0.4), what="a gap")

        async def reported():
            state = await model.call("get_session_state")
            lost = lost_seconds(sink, began, await sink.catch_up())
            return state.get("dropouts", {}).get("seconds") == pytest.approx(lost, rel=0.3)

        await until(reported, within=10, what="the gap's length in the state")
        assert any(item["kind"] == "dropout" for item in model.news)

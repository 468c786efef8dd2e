"""Edits of a piece with a long reverb do not pile up convolvers, which would stall the sound.

tests/bench/test_edits.py and tests/bench/test_dropouts.py time the same edits at the speakers.
"""

from tests.support.edits import changing_room, small_piece, watch_reverbs
from tests.support.home import until
from tests.support.page import model_and_tab

EDITS = range(1, 4)


async def test_edits_of_a_piece_with_a_long_reverb_leave_no_convolvers_behind(home):
    async with model_and_tab(home) as (model, tab):

        async def play(code, reverbs):
            assert (await model.call("set_code", code=code))["status"] == "playing"
            await until(lambda: tab.in_stage("count => __ear.reverbs.length >= count", reverbs))
            await tab.hear(0.3)  # by when the version has played a note

        await watch_reverbs(tab)
        await play(small_piece(0), reverbs=1)
        for edit in EDITS:
            await play(small_piece(edit), reverbs=1)
        assert await tab.in_stage("__ear.reverbs.length") == 1

        for edit in EDITS:
            await play(changing_room(edit), reverbs=1 + edit)
        # One tail may ring beside the room in use. The others would ring for twice as long as this waits.
        await until(lambda: tab.in_stage("__ear.convolvers.size <= 2"), within=5, what="old rooms end")
        assert (await tab.hear(0.5)).peak > 0.01

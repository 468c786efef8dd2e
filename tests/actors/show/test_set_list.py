"""The set list, under orders of events that a real page gives only by chance."""

from contextlib import ExitStack, asynccontextmanager, closing

import pytest
import trio

from backline.actors.piece.messages import Accepted, Amended, Change, Changed, Edits, NewCode, TookOver
from backline.actors.runtime.actor import Context
from backline.actors.runtime.paging import size
from backline.actors.runtime.store import Store
from backline.actors.show.actor import Show
from backline.actors.show.limits import ShowLimits
from backline.actors.show.memory import STATE
from backline.actors.show.messages import GetSetList, ShowPiece
from backline.actors.show.setlist.state import Pending, Played, Queued, ShowState
from backline.actors.show.setlist.tracker import SetList
from tests.support.supervising import supervising, unused


@asynccontextmanager
async def next_piece_waiting(folder):
    """Version 5 waits for bar 16. It gives the show's state, and the way to publish events."""
    with closing(Store(folder / "state.db")) as store:
        async with supervising(store) as supervisor, trio.open_nursery() as nursery:
            context = Context(unused(supervisor, "show"), supervisor, nursery, ExitStack())
            set_list = SetList(context, store, ShowLimits(store, set), unused(supervisor, "piece"))
            set_list.begin(None, None)
            state = set_list.state
            state.queue = [Queued(id=0, piece=ShowPiece(code="", title="Next", bars=8))]
            state.pending[5] = Pending(title="Next", bars=8, bar=16, queued=0)
            yield state, supervisor.events.publish


def by_hand(what, version, base):
    change = Change(what, "hand", "page", epoch=0, base=base)
    return Accepted(change, Changed("playing", version, 120, 0.5, [], bar=15.5))


@pytest.mark.parametrize("heard_first", [False, True])
@pytest.mark.parametrize(
    ("what", "base", "played"),
    [(Edits(()), None, ["Next"]), (NewCode(""), 5, ["Next"]), (NewCode(""), None, [])],
)
async def test_an_edit_of_the_waiting_piece_is_that_piece_but_other_code_leaves_it_queued(
    tmp_path, heard_first, what, base, played
):
    async with next_piece_waiting(tmp_path) as (state, publish):
        events = [by_hand(what, 6, base), TookOver(6)]
        for event in reversed(events) if heard_first else events:
            publish(event)

        assert [each.title for each in state.played] == played
        assert (len(state.queue), state.pending) == (1 - len(played), {})


@pytest.mark.parametrize(
    ("ending", "slot_end"),
    [
        ([TookOver(9)], 24),
        ([TookOver(7), TookOver(9)], 24),  # its bar came before the page had the last amendment
        ([TookOver(10), by_hand(NewCode(""), 10, base=9)], 23.5),
    ],
)
async def test_gestures_leave_the_waiting_piece_its_title_bars_and_place(tmp_path, ending, slot_end):
    async with next_piece_waiting(tmp_path) as (state, publish):
        state.played = [Played(title="First", version=4, time=0)]
        for playing in (4, 6):
            for event in (
                Amended(playing, playing + 2),
                TookOver(playing + 2),
                Amended(playing + 1, playing + 3),
            ):
                publish(event)
        assert (state.shown()["now"], len(state.queue)) == ({"title": "First", "version": 8}, 1)

        for event in ending:
            publish(event)
        assert [each.title for each in state.played] == ["First", "Next"]
        assert (state.now.title, state.slot_end, state.queue, state.pending) == ("Next", slot_end, [], {})
        assert state.piece_of(8).title == "First"


async def test_a_long_set_list_comes_whole_in_pages_that_fit(tmp_path):
    store = Store(tmp_path / "state.db")
    played = [Played(title="é" * 200, version=number, time=0) for number in range(120)]
    queue = [Queued(id=number, piece=ShowPiece(code="", title="q" * 200, bars=1)) for number in range(100)]
    store.set_soon(STATE, ShowState(running=True, played=played, queue=queue))
    async with supervising(store, resuming=True) as supervisor:
        others = {name: unused(supervisor, name) for name in ("piece", "transport", "speech")}
        show = supervisor.add("show", lambda run: Show(run, store, set, **others))
        versions, offset = [], 0
        while offset is not None:
            reply = await show.ask(GetSetList(offset))
            assert size(reply) < 20_000
            assert len(reply["queued"]) + reply["more_queued"] == 100
            versions[:0] = [each["version"] for each in reply["played"]]
            offset = reply.get("next_offset")
        assert versions == list(range(120))
    store.close()

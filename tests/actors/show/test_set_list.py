"""The set list, under orders of events that a real page gives only by chance."""

from contextlib import ExitStack

import pytest
import trio

from backline.actors.piece.messages import Accepted, Change, Changed, Edits, NewCode, TookOver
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


@pytest.mark.parametrize("heard_first", [False, True])
@pytest.mark.parametrize(
    ("what", "base", "played"),
    [(Edits(()), None, ["Next"]), (NewCode(""), 5, ["Next"]), (NewCode(""), None, [])],
)
async def test_an_edit_of_the_waiting_piece_is_that_piece_but_other_code_leaves_it_queued(
    tmp_path, heard_first, what, base, played
):
    store = Store(tmp_path / "state.db")
    async with supervising(store) as supervisor, trio.open_nursery() as nursery:
        context = Context(unused(supervisor, "show"), supervisor, nursery, ExitStack())
        set_list = SetList(context, store, ShowLimits(store, set), unused(supervisor, "piece"))
        set_list.begin(None, None)
        state = set_list.state
        state.queue = [Queued(id=0, piece=ShowPiece(code="", title="Next", bars=8))]
        state.pending[5] = Pending(title="Next", bars=8, bar=16, queued=0)

        change = Change(what, "hand", "page", epoch=supervisor.stops.epoch, base=base)
        events = [Accepted(change, Changed("playing", 6, 120, 0.5, [], bar=15.5)), TookOver(6)]
        for event in reversed(events) if heard_first else events:
            supervisor.events.publish(event)

        assert [each.title for each in state.played] == played
        assert (len(state.queue), state.pending) == (1 - len(played), {})
    store.close()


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

"""Stops that come while the show actor is down, restarting or busy."""

from contextlib import asynccontextmanager, closing

import pytest
import trio
import trio.testing

from backline.actors.piece.messages import CheckCode, Checked
from backline.actors.runtime.actor import Actor, handles, handles_aside
from backline.actors.runtime.messages import Refusal, StoppedFirst
from backline.actors.show.actor import Show
from backline.actors.show.limits import ShowLimits
from backline.actors.show.messages import GetSetList, QueuePieces, ShowPiece, StartShow
from backline.actors.transport.messages import GetClock
from tests.support.supervising import InstantStore, supervising, unused

PIECES = (ShowPiece(code="", title="One", bars=4),)


class Neighbours:
    """Stands in for the piece and the transport. The queue gets no further than asking for the clock."""

    def __init__(self):
        self.checks_pass = trio.Event()
        self.checks_pass.set()

    def actor(self, context):
        neighbours = self

        class StandIn(Actor):
            @handles_aside
            async def check(self, message: CheckCode):
                await neighbours.checks_pass.wait()
                return Checked(120, 0.5, [], [], [], None)

            @handles
            async def clock(self, message: GetClock):
                raise Refusal("Not yet.")

        return StandIn(context)


class Studio:
    def __init__(self, supervisor, store):
        self.supervisor, self.neighbours = supervisor, Neighbours()
        self.limits = ShowLimits(store, lambda: {"ann"})
        piece, speech = supervisor.add("piece", self.neighbours.actor), unused(supervisor, "speech")
        self.show = supervisor.add(
            "show", lambda run: Show(run, store, lambda: {"ann"}, piece=piece, transport=piece, speech=speech)
        )

    async def queue(self):
        await self.show.ask(QueuePieces("ann", PIECES, False, epoch=self.supervisor.stops.epoch))

    async def queued(self):
        return (await self.show.ask(GetSetList(0)))["queued"]


@pytest.fixture
def store(tmp_path):
    with closing(InstantStore(tmp_path / "state.db")) as store:
        yield store


@asynccontextmanager
async def daemon(store):
    async with supervising(store, resuming=True) as supervisor:
        yield Studio(supervisor, store)


async def assert_stopped(studio, by_person, whole_rig):
    assert await studio.queued() == []
    assert (await studio.show.ask(GetSetList(0)))["running"] == (not whole_rig)
    assert studio.limits.in_force == (not (by_person and whole_rig))
    if by_person and whole_rig:
        with pytest.raises(Refusal, match="person stopped"):
            await studio.queue()


async def test_with_no_stop_the_queue_outlasts_the_actor_and_the_daemon(store):
    async with daemon(store) as studio:
        await studio.queue()
        await studio.supervisor.restart("show")
    async with daemon(store) as studio:
        assert len(await studio.queued()) == 1


@pytest.mark.parametrize("whole_rig", [True, False])
@pytest.mark.parametrize("by_person", [True, False])
class TestAStopLeavesNoQueue:
    @pytest.mark.parametrize("turns", range(12))
    async def test_at_any_point_of_a_restart(self, store, by_person, whole_rig, turns):
        async with daemon(store) as studio:
            await studio.queue()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(studio.supervisor.restart, "show")
                for _ in range(turns):
                    await trio.lowlevel.checkpoint()
                assert not await studio.supervisor.stop(by_person, None if whole_rig else ["piece"])
            await assert_stopped(studio, by_person, whole_rig)

    async def test_when_the_daemon_dies_before_the_show_hears_it(self, store, by_person, whole_rig):
        async with daemon(store) as studio:
            await studio.queue()
        async with supervising(store) as supervisor:
            supervisor.stops.begin(["show"] if whole_rig else [], by_person, whole_rig)
        async with daemon(store) as studio:
            await assert_stopped(studio, by_person, whole_rig)


async def test_a_stop_drops_pieces_that_are_being_checked_and_a_show_that_has_not_begun(store):
    async with daemon(store) as studio, trio.open_nursery() as nursery:
        studio.neighbours.checks_pass = trio.Event()
        nursery.start_soon(stop_when_idle, studio.supervisor)
        epoch = studio.supervisor.stops.epoch
        with pytest.raises(StoppedFirst):
            await studio.queue()
        with pytest.raises(StoppedFirst):
            await studio.show.ask(StartShow("ann", None, epoch=epoch))
        assert not (await studio.show.ask(GetSetList(0)))["running"]


async def stop_when_idle(supervisor):
    await trio.testing.wait_all_tasks_blocked()
    await supervisor.stop()

"""An undo with no change_id takes back the write that was last asked for, or nothing."""

import threading

import psutil
import pytest
import trio
import trio.testing

from tests.support.home import is_alive, until
from tests.support.library_data import small_library
from tests.support.library_files import on_lexicon


async def kill_during_a_write(model, server, pid, at_method):
    """Kills a process when a write to tracks 7 and 8 makes this request about track 8."""
    arrived, killed = threading.Event(), threading.Event()

    def hold(method, path, parameters):
        if (method, path) == at_method and parameters.get("id", 8) == 8 and not arrived.is_set():
            arrived.set()
            killed.wait(60)

    server.before = hold
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: model.refused("bulk_apply_tags", tags=["Peak"], track_ids=[7, 8]))
        await until(arrived.is_set)
        worker_or_daemon = psutil.Process(pid)
        family = [worker_or_daemon, *worker_or_daemon.children()]
        worker_or_daemon.kill()
        await until(lambda: not any(is_alive(each.pid) for each in family))
        killed.set()


async def daemon_dies_before_the_first_step(home, model, server):
    await kill_during_a_write(model, server, (await home.status())["pid"], ("GET", "/tags"))


async def worker_dies_before_the_first_step(home, model, server):
    await kill_during_a_write(model, server, (await home.actor("library"))["pid"], ("GET", "/tags"))


async def daemon_dies_before_it_reads_the_call(home, model, server):
    daemon = psutil.Process((await home.status())["pid"])
    daemon.suspend()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: model.refused("bulk_apply_tags", tags=["Peak"], track_ids=[7]))
        await trio.testing.wait_all_tasks_blocked(0.5)
        daemon.kill()


async def writes_are_refused_or_change_nothing(home, model, server):
    await model.refused("bulk_apply_tags", tags=["Paek"], track_ids=[7])
    await model.call("bulk_apply_tags", tags=["Dusk"], track_ids=[1])


@pytest.mark.parametrize(
    "trouble",
    [
        daemon_dies_before_the_first_step,
        worker_dies_before_the_first_step,
        daemon_dies_before_it_reads_the_call,
        writes_are_refused_or_change_nothing,
    ],
)
async def test_a_write_that_came_to_nothing_does_not_cost_the_one_before(home, trouble):
    async with on_lexicon(home, small_library(), "1.12") as (model, server):
        earlier = await model.call("set_custom_tags", track_id=5, tags=["Dusk"])
        await trouble(home, model, server)
        for _ in range(2):
            reply = await model.attempt("undo_library_change")
            assert server.routes.tracks[5]["tags"] == [1], "the earlier change was undone"
            assert reply.failed and reply["recent_changes"][0]["change_id"] == earlier["change_id"]
        await model.call("undo_library_change", change_id=earlier["change_id"])
        assert server.routes.tracks[5]["tags"] == []


async def test_a_write_that_was_cut_off_halfway_is_the_one_undone(home):
    async with on_lexicon(home, small_library(), "1.12") as (model, server):
        tracks = server.routes.tracks
        await model.call("set_custom_tags", track_id=5, tags=["Dusk"])
        await kill_during_a_write(model, server, (await home.status())["pid"], ("GET", "/track"))
        assert tracks[7]["tags"] == [2]
        await model.call("undo_library_change")
        assert (tracks[5]["tags"], tracks[7]["tags"]) == ([1], [])


async def test_a_redo_and_an_undo_that_half_failed_stay_the_last_change(home):
    async with on_lexicon(home, small_library(), "1.12") as (model, server):
        tracks = server.routes.tracks
        first = await model.call("bulk_apply_tags", tags=["Peak"], track_ids=[7, 8])
        await model.call("set_custom_tags", track_id=5, tags=["Dusk"])
        undo = await model.call("undo_library_change", change_id=first["change_id"])
        await model.call("undo_library_change", change_id=undo["change_id"])
        tracks[8]["tags"] = [3]
        for _ in range(2):
            await model.attempt("undo_library_change")
            assert [tracks[number]["tags"] for number in (5, 7, 8)] == [[1], [], [3]]

"""A stop pauses what Backline started in Lexicon's player, whatever has become of the library's worker."""

import threading

import psutil
import pytest
import trio

from tests.support.home import is_alive, until
from tests.support.library_data import small_library
from tests.support.library_files import on_lexicon


async def worker_of(home):
    pid = (await home.actor("library"))["pid"]
    assert pid
    return psutil.Process(pid)


async def restart_the_daemon(home):
    await home.cli("restart")


async def kill_the_worker(home):
    (await worker_of(home)).kill()


async def freeze_the_worker(home):
    (await worker_of(home)).suspend()


async def freeze_the_next_worker_as_it_starts(home):
    daemon, first = psutil.Process((await home.status())["pid"]), await worker_of(home)
    others = set(daemon.children())
    first.kill()
    (second,) = await until(lambda: set(daemon.children()) - others)
    await until(lambda: "backline.actors.library.worker" in second.cmdline())
    second.suspend()


@pytest.mark.parametrize(
    "trouble", [restart_the_daemon, kill_the_worker, freeze_the_worker, freeze_the_next_worker_as_it_starts]
)
async def test_a_stop_pauses_an_audition(home, trouble):
    async with on_lexicon(home, small_library(), "1.12") as (model, server):
        await model.call("audition_track", track_id=1)
        await trouble(home)
        assert server.routes.playing_since
        stopped = (await model.call("stop"))["stopped"]
        assert not (stopped and server.routes.playing_since), "the stop was confirmed while Lexicon played"
        await until(lambda: not server.routes.playing_since, 10, "Lexicon's player is paused")


async def test_a_worker_that_froze_while_starting_the_player_cannot_play_after_a_stop(home):
    async with on_lexicon(home, small_library(), "1.12") as (model, server):
        await model.call("audition_track", track_id=1)
        worker, frozen = await worker_of(home), threading.Event()

        def freeze_before_play(method, path, parameters):
            if parameters.get("action") == "MusicPlayer_Seek":
                worker.suspend()
                frozen.set()

        server.before = freeze_before_play
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: model.refused("audition_track", track_id=2))
            await until(frozen.is_set)
            actions = server.routes.actions
            actions.clear()
            await model.call("stop")
            await until(lambda: ("MusicPlayer_Pause", {}) in actions, 10, "a pause reaches Lexicon")
        assert not is_alive(worker.pid) and not server.routes.playing_since

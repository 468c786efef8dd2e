"""Lexicon closed, frozen or asking for approval; the snapshot's age; the worker's death."""

import json
import signal
import sys
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import psutil
import pytest
import trio

from backline.actors.library.sources import lexicon, lexicon_api
from backline.actors.runtime.messages import Refusal
from backline.daemon.tools import load_toolsets
from tests.support.home import until
from tests.support.lexicon import LexiconServer, lexicon_process
from tests.support.library_data import random_library, small_library
from tests.support.library_files import on_lexicon


@asynccontextmanager
async def api_of(url, key=None, token=None):
    async with trio.open_nursery() as nursery:
        tokens = []
        yield lexicon_api.LexiconApi(url, key, token, nursery, tokens.append, lambda _: None), tokens, nursery
        nursery.cancel_scope.cancel()


async def refusal_of(api):
    with pytest.raises(Refusal) as refusal:
        await api.call("GET", "/playing")
    return str(refusal.value)


async def test_the_daemon_through_a_bad_night(home):
    async def state_is(state):
        return (await home.actor("library"))["state"] == state

    home.env |= {"HTTP_PROXY": "http://127.0.0.1:1", "ALL_PROXY": "http://127.0.0.1:1"}
    async with on_lexicon(home, small_library(), "1.12") as (model, server):
        server.stop()
        error = (await model.refused("library_info"))["error"]
        assert "Settings > Local API" in error and "Essential" in error and await state_is("waiting")
        server.start()
        await until(lambda: state_is("running"))
        assert server.popups == 1

        arrived, worker_killed = threading.Event(), threading.Event()

        def hold_the_third(method, path, parameters):
            if method == "PATCH" and parameters["id"] == 3:
                arrived.set()
                worker_killed.wait(60)

        async def write():
            assert (
                "library_info"
                in (await model.refused("bulk_apply_tags", tags=[7], track_ids=[1, 2, 3, 4]))["error"]
            )

        server.before = hold_the_third
        worker = psutil.Process((await home.actor("library"))["pid"])
        async with trio.open_nursery() as nursery:
            nursery.start_soon(write)
            await until(arrived.is_set)
            assert server.tokens["Backline"] not in str([worker.cmdline(), worker.environ()])
            worker.kill()
        worker_killed.set()
        assert (await model.call("search_tracks", filter={"tags": 7}))["total"] == 3
        assert (await model.call("undo_library_change"))["changed"] == 3
        assert server.popups == 1 and server.tokens["Backline"] not in json.dumps(home.logs())
        holders = [
            path for path in home.path.rglob("*") if path.is_file() and b"paired-secret" in path.read_bytes()
        ]
        assert holders and not any(path.stat().st_mode & 0o077 for path in holders)

        tools = [
            tool.model_dump(by_alias=True, exclude_none=True) for tool in (await model.mcp.list_tools()).tools
        ]
        ours = tools[[tool["name"] for tool in tools].index("library_info") :][:27]
        assert (
            ours[-1]["name"] == "undo_library_change"
            and len(json.dumps(ours, separators=(",", ":"))) < 17_000
        )


async def test_the_daemon_imports_nothing_heavy_for_the_library():
    tools = "backline.daemon.tools.library"
    modules = f"{tools}.reads, {tools}.writes, backline.actors.library.actor"
    check = f"import sys, {modules}; print({{'numpy', 'httpx', 'mediafile'}} & sys.modules.keys())"
    assert (await trio.run_process([sys.executable, "-c", check], capture_stdout=True)).stdout == b"set()\n"


def test_a_show_is_refused_every_tool_that_writes_to_the_library():
    tools = [tool for each in load_toolsets() if each.name == "library" for tool in each.tools]
    unguarded = {tool.name for tool in tools if tool.effect != "reads" and tool.needs != "library_writes"}
    assert unguarded == {"export_playlist", "audition_track"}


async def test_pairing(monkeypatch):
    with LexiconServer(small_library()) as server:
        async with api_of(server.url, token="stale") as (api, tokens, _):
            server.approval = "dismiss"
            assert "asks again" in await refusal_of(api)
            server.approval = "allow"
            server.person_answers.clear()
            monkeypatch.setattr(lexicon_api, "APPROVAL_WAIT_SECONDS", 0)
            assert "Allow it there" in await refusal_of(api)
            assert "Allow it there" in await refusal_of(api)
            server.person_answers.set()
            await until(lambda: len(tokens) == 2)
            assert (
                await api.selection() == []
                and tokens == [None, server.tokens["Backline"]]
                and server.popups == 2
            )
        async with api_of(server.url) as (api, _, _):
            assert "Remove Backline" in await refusal_of(api)
            server.same_computer = True
            assert await api.selection() == []
        async with api_of(server.url, key="wrong") as (api, _, _):
            assert "api_key" in await refusal_of(api)
        async with api_of(f"{server.url}/v1/", key=server.api_token) as (api, tokens, _):
            assert await api.selection() == [] and tokens == []
            server.approval = "block"
            assert "Unblock" in await refusal_of(api)


async def test_a_frozen_and_then_a_killed_lexicon(monkeypatch, tmp_path):
    arguments = ("--dialect", "old", "--log", tmp_path / "writes")
    with lexicon_process(*arguments) as process:
        async with api_of(process.url) as (api, _, _):
            process.send_signal(signal.SIGSTOP)
            await until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
            with monkeypatch.context() as patch:
                patch.setattr(lexicon_api, "ANSWER_SECONDS", 0.1)
                assert "did not answer" in await refusal_of(api)
            process.send_signal(signal.SIGCONT)
            await api.call("PATCH", "/track", {"id": 1, "edits": {"rating": 5}})
            process.kill()
            process.wait()
            assert "switch on" in await refusal_of(api)
            with lexicon_process(*arguments, "--port", process.url.rpartition(":")[2]):
                assert (await api.call("GET", "/track", id=1))["track"]["rating"] == 5


async def test_the_snapshot_is_never_too_old_and_misses_nothing(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(lexicon, "time", SimpleNamespace(time=lambda: clock.now))
    with LexiconServer(random_library(2100), "old") as server:
        tracks = server.routes.tracks
        async with api_of(server.url) as (api, _, nursery):
            source = lexicon.Lexicon(api, nursery)

            async def rating_after(seconds):
                clock.now += seconds
                table = await source.table()
                assert table["id"].tolist() == sorted(tracks)
                return table["rating"][table.rows_of([5])[0]]

            tracks[5]["rating"] = 1
            assert await rating_after(0) == 1
            tracks[5]["rating"] = 2
            assert await rating_after(1) == 1
            assert await rating_after(30) == 2
            source.show_at_once(tracks[5] | {"rating": 3})
            assert await rating_after(1) == 3
            assert await rating_after(30) == 2, "Lexicon went back to the very page that was last read"

            def delete_while_scanning(method, path, parameters):
                if parameters.get("offset") == 1000:
                    tracks.pop(9, None)

            server.before = delete_while_scanning
            assert await rating_after(31) == 2 and 9 not in tracks
            tracks[3000] = {"id": 3000}
            clock.now += 1
            assert 3000 in (await source.table(including=[3000]))["id"]

"""The library's speed through the shim: .venv/bin/pytest -s tests/bench/test_library_speed.py

The baseline is what a server without a snapshot does for each question: one scan of the same API for five
fields. The stand-in Lexicon keeps its pages encoded, so that scan is quicker than the real program's.
"""

import json
import time
from statistics import median, quantiles

import httpx
import psutil
import pytest
import trio

from tests.support.lexicon import lexicon_process
from tests.support.library_data import random_library
from tests.support.library_files import rekordbox_text

SET = {"minutes": 90, "start_key": "6M", "energy": [3, 6], "prefer": {"genre": ["Dub", "Disco"]}}


def scan(url, count):
    began = time.perf_counter()
    with httpx.Client(trust_env=False, timeout=60) as client:
        for offset in range(0, count, 1000):
            body = {"offset": offset, "fields": ["id", "bpm", "key", "energy", "tags"]}
            json.loads(client.request("GET", f"{url}/v1/tracks", json=body).content)
    return time.perf_counter() - began


async def timed(model, tool, **arguments):
    began = time.perf_counter()
    reply = await model.call(tool, **arguments)
    assert reply.get("status") != "working"
    return time.perf_counter() - began


def figures(times):
    worst = quantiles(times, n=100, method="inclusive")[98]
    return f"median {median(times) * 1000:.1f} ms, p99 {worst * 1000:.1f} ms"


async def beside_other_calls(other, work):
    """What `work` returns, and how long another client's calls took meanwhile."""
    times = []

    async def keep_calling():
        while True:
            times.append(await timed(other, "stop"))
            await trio.sleep(0.005)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(keep_calling)
        result = await work()
        nursery.cancel_scope.cancel()
    return result, times


async def measure(home, baseline=None):
    async with home.model() as model, home.model() as other:
        await other.call("stop")
        load, others = await beside_other_calls(other, lambda: timed(model, "search_tracks", limit=1))
        print(f"  first call, with the load: {load:.2f} s; other tools meanwhile: {figures(others)}")
        found = await model.call("search_tracks", filter={"bpm": ">0"}, limit=100, offset=777, fields=["id"])
        calls = {
            "find_similar_tracks": [{"track_id": track["id"]} for track in found["tracks"]],
            "build_set": [SET | {"seed": seed} for seed in range(20)],
            "search_tracks": [{"filter": {"title": "cafe", "bpm": "118-124"}, "sort": "-dateAdded"}] * 20,
        }
        for tool, arguments in calls.items():
            times = [await timed(model, tool, **each) for each in arguments]
            ratio = f"; a scan takes {baseline / median(times):.1f} times as long" if baseline else ""
            print(f"  {tool}: {figures(times)}{ratio}")

        async def build_sets():
            for seed in range(10):
                await model.call("build_set", **SET, seed=seed)

        print(
            f"  other tools while sets are built: {figures((await beside_other_calls(other, build_sets))[1])}"
        )
        pids = {"daemon": (await home.status())["pid"], "worker": (await home.actor("library"))["pid"]}
        print(
            " ", *(f"{name} {psutil.Process(pid).memory_info().rss >> 20} MB" for name, pid in pids.items())
        )


@pytest.mark.timeout(900)
@pytest.mark.parametrize("count", [40_000, 400_000])
async def test_lexicon(home, count):
    with lexicon_process("--tracks", count, "--seed", 5, "--dialect", "old") as lexicon:
        home.configure(lexicon={"base_url": lexicon.url})
        baseline = min(scan(lexicon.url, count) for _ in range(3))
        print(f"\nLexicon, {count:,} tracks. One scan: {baseline * 1000:.0f} ms")
        await measure(home, baseline)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("count", [40_000, 400_000])
async def test_rekordbox_file(home, tmp_path, count):
    source = tmp_path / "library.xml"
    source.write_text(rekordbox_text(random_library(count, 6)["tracks"]))
    home.configure(library={"source": source})
    print(f"\nRekordbox XML, {count:,} tracks, {source.stat().st_size >> 20} MB")
    await measure(home)
    source.unlink()

"""build_set against a greedy walk, through the shim: .venv/bin/pytest -s tests/bench/test_library_sets.py"""

import time
from statistics import median

import pytest

from tests.support.library_files import ids, rekordbox_text
from tests.support.library_sets import ARC, faults, greedy_walk, hidden_set

LIBRARIES = 200


@pytest.mark.timeout(900)
async def test_hidden_sets(home, tmp_path):
    source = tmp_path / "library.xml"
    home.configure(library={"source": source})
    results, times = {"build_set": [], "greedy walk": []}, []
    async with home.model() as model:
        for seed in range(1000, 1000 + LIBRARIES):
            tracks, first, minutes = hidden_set(seed)
            source.write_text(rekordbox_text(track | {"genre": "", "dateAdded": ""} for track in tracks))
            await model.call("library_info")
            began = time.perf_counter()
            reply = await model.attempt(
                "build_set", minutes=minutes, start_track_id=first["id"], energy=ARC, seed=seed
            )
            times.append(time.perf_counter() - began)
            built = [] if reply.failed else [tracks[each - 1] for each in ids(reply)]
            for name, walk in (("build_set", built), ("greedy walk", greedy_walk(tracks, first, minutes))):
                miss = abs(sum(track["duration"] for track in walk) / (minutes * 60) - 1)
                results[name].append((not faults(walk, minutes), miss))
    for name, outcomes in results.items():
        misses = [miss for _, miss in outcomes]
        print(
            f"\n{name}: {sum(valid for valid, _ in outcomes)} of {LIBRARIES} valid; "
            f"off the length by {median(misses):.2%} (median), {max(misses):.2%} (worst)"
        )
    print(f"build_set took {median(times) * 1000:.0f} ms (median), {max(times) * 1000:.0f} ms (worst)")
    assert sum(valid for valid, _ in results["build_set"]) >= 0.99 * LIBRARIES

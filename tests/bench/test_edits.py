"""An edit each second of a piece with a long reverb, beside Strudel's own REPL. EDITS shortens the run."""

import os
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.bench.report import report
from tests.support.edits import HOLE, edit_steadily, small_piece, ten_tracks
from tests.support.pulse import sink as sink
from tests.support.stock import stock_repl

EDITS = int(os.environ.get("EDITS", 200))
# Not measured: the browser is still starting, and the reverb is still being computed.
FIRST_EDITS = 5
SECONDS_A_BAR = 2


def thread_name(thread_id):
    try:
        return Path(f"/proc/{thread_id}/comm").read_text().strip()
    except OSError:
        return "ended"


def processor_seconds(pid):
    """Of a process and all below it, by the name of the thread."""
    seconds = Counter()
    for process in [root := psutil.Process(pid), *root.children(recursive=True)]:
        times, threads = process.cpu_times(), process.threads()
        seconds["ended"] += sum(times[:4]) - sum(each.user_time + each.system_time for each in threads)
        for thread in threads:
            seconds[thread_name(thread.id)] += thread.user_time + thread.system_time
    return seconds


@dataclass
class Run:
    threads: Counter  # percent of a core
    gaps: list
    clock_speed: float

    @property
    def percent(self):
        return self.threads.total()

    def __str__(self):
        busiest = ", ".join(f"{name} {percent:.1f}" for name, percent in self.threads.most_common(12))
        lost = sum(seconds for _, seconds in self.gaps)
        return f"{len(self.gaps)} gaps, {lost:.3f} s; clock at {self.clock_speed:.4f}; {busiest}"


async def measure(play, pid, piece, sink):
    """`play` returns the audio clock's seconds."""
    await edit_steadily(play, map(piece, range(FIRST_EDITS)))
    before, began = processor_seconds(pid), time.monotonic()
    answers = await edit_steadily(play, map(piece, range(FIRST_EDITS, FIRST_EDITS + EDITS)))
    spent, ended = processor_seconds(pid), time.monotonic()
    spent.subtract(before)
    await sink.catch_up(ended)
    threads = Counter({name: 100 * seconds / (ended - began) for name, seconds in spent.items()})
    return Run(threads, sink.gaps(began, ended, **HOLE), np.polyfit(*zip(*answers, strict=True), 1)[0])


@pytest.mark.timeout(2 * EDITS + 180)
@pytest.mark.parametrize("piece", [small_piece, ten_tracks])
async def test_edits_leave_no_gap_and_cost_no_more_than_in_strudel(home, sink, tmp_path, piece):
    async with stock_repl(tmp_path / "stock", home.process_env) as repl:
        stock = await measure(repl.play, repl.pid, piece, sink)

    async with home.model() as model:

        async def play(code):
            reply = await model.call("set_code", code=code)
            assert (reply["status"], reply["problems"]) == ("playing", [])
            return reply["bar"] * SECONDS_A_BAR - reply.get("in_seconds", 0)

        await model.call("start")
        ours = await measure(play, (await home.status())["pid"], piece, sink)
        dropouts = (await model.call("get_session_state")).get("dropouts")

    print(f"\nstock: {stock}\nours: {ours}\nreported: {dropouts}")
    report(f"{EDITS} edits of {piece.__name__}", "% of a core", [ours.percent], [stock.percent], at_most=1)
    assert ours.gaps == []
    assert ours.clock_speed == pytest.approx(1, abs=0.2 / EDITS)
    assert dropouts is None

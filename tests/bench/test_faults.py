"""The long fault run (FAULTS and FAULT_SEED change it), a stop in every state, and memory over many calls."""

import os

import psutil
import pytest

from tests.bench.test_live_coding import piece
from tests.support.caller import Caller
from tests.support.faults import fault_run
from tests.support.midi import studio as studio


@pytest.mark.timeout(7200)
async def test_five_hundred_faults(home, studio):
    async with fault_run(home, studio, seed=2) as run:
        await run.go(faults=int(os.environ.get("FAULTS", 500)))
        print(await run.account())


@pytest.mark.timeout(3600)
async def test_a_stop_in_every_state_of_every_actor(home, studio):
    """With a visible window, which plays on whatever becomes of its actor."""
    async with fault_run(home, studio, seed=3, has_window=True) as run:
        await run.begin()
        await run.stop_in_next_state()
        while run.states_due:
            await run.stop_in_next_state()
    print(run.states.table())
    # A listed instrument wakes the MIDI actors as the daemon starts, so they are never idle.
    assert all(actor.startswith("midi") and state == "idle" for actor, state in run.states.missed())


@pytest.mark.timeout(3600)
async def test_memory_and_descriptors_are_flat(home):
    """In ten equal parts. The first two are for caches and the JIT to fill."""
    caller = Caller(home)
    await caller.insist("set_code", code=piece(3, 0))
    daemon = psutil.Process((await home.status())["pid"])
    browser = psutil.Process((await home.actor("page"))["pid"])
    tools = ["get_session_state", "get_code", "list_history", "check_requests", "get_set_list"]
    readings = []
    for part in range(10):
        for change in range(200):
            assert await caller.attempt("set_code", code=piece(3, part * 200 + change)), caller.last
            for call in range(50):
                assert await caller.attempt(tools[call % len(tools)]), caller.last
        family = [browser, *browser.children(recursive=True)]
        browser_mb = sum(each.memory_full_info().pss for each in family) >> 20
        readings.append((daemon.memory_info().rss >> 20, daemon.num_fds(), browser_mb))
        print("\ndaemon {} MB, {} descriptors; browser {} MB".format(*readings[-1]), end="")
    await caller.close()
    daemon_mb, descriptors, browser_mb = zip(*readings[2:], strict=True)
    assert daemon_mb[-1] - daemon_mb[0] <= 5
    assert descriptors[-1] <= descriptors[0]
    assert min(browser_mb[-3:]) <= 1.15 * max(browser_mb[:3])

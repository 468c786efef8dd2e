"""The short forms of the fault run and of the run of stops. The long ones are in tests/bench."""

import pytest

from tests.support.faults import FAULTS, fault_run
from tests.support.midi import studio as studio
from tests.support.stops import stop_run


@pytest.mark.timeout(400)
async def test_a_short_fault_run(home, studio):
    async with fault_run(home, studio, seed=1) as run:
        await run.go(faults=len(FAULTS), at_once=9)
        counts = await run.account()
    assert counts["rounds"] >= 3 and counts["versions"] >= 2


@pytest.mark.timeout(400)
async def test_a_short_run_of_stops(home, studio):
    disturbances = [("nothing", "")] + [("restart_device", name) for name in ("piece", "midi", "page")]
    disturbances += [("kill", "midi"), ("kill", "daemon")]
    async with stop_run(home, studio, seed=1, has_window=True) as run:
        await run.go(disturbances)
    assert not run.ledger.failures
    assert run.ledger.counts["stops"] == len(disturbances)

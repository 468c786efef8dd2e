import pytest

from tests.support.faults import fault_run
from tests.support.midi import studio as studio


@pytest.mark.timeout(400)
async def test_a_short_fault_run(home, studio):
    async with fault_run(home, studio, seed=1) as run:
        await run.go(faults=15)
        counts = await run.account()
    assert counts["rounds"] >= 3 and counts["versions"] >= 2

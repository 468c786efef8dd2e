"""The long forms of the tests of typing and gestures."""

import os
import subprocess

import pytest

from tests.support.examples import WEB
from tests.support.interleaving import interleave
from tests.support.page import model_and_tab

pytestmark = pytest.mark.timeout(1800)


@pytest.mark.parametrize(
    ("test", "settings"), [("interleaving", {"RUNS": "10000"}), ("checker/compare", {"EXAMPLES": "1"})]
)
def test_in_node(test, settings):
    assert (
        subprocess.run(["node", "build/test.mjs", test], cwd=WEB, env=os.environ | settings).returncode == 0
    )


@pytest.mark.parametrize("seed", [1, 2])
async def test_hundreds_of_rounds_in_two_real_tabs(home, seed):
    async with model_and_tab(home) as (model, tab):
        await interleave(model, tab, seed, rounds=100)

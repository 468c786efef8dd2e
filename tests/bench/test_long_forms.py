"""The long forms of tests that `scripts/test` runs in short."""

import pytest

from tests.actors.sclang.test_ide import recompile_an_editor
from tests.actors.sclang.test_recovery import recompile_in_a_row
from tests.actors.sclang.test_source import compile_once_split, help_blocks
from tests.daemon.test_install import build_wheel_from_sdist, install, plays, without_node
from tests.daemon.test_install import user as user
from tests.support.supercollider import editor as editor


async def test_twenty_recompiles_in_a_row(home):
    await recompile_in_a_row(home, 20)


async def test_twenty_recompiles_of_an_sclang_that_backline_did_not_start(home, editor):
    await recompile_an_editor(home, editor, 20)


async def test_every_code_block_of_the_help_files_compiles_once_split(home, tmp_path):
    await compile_once_split(home, tmp_path, help_blocks())


@pytest.mark.timeout(900)
async def test_a_wheel_installs_and_plays_with_no_node(user, tmp_path):
    wheel = build_wheel_from_sdist(user, tmp_path)
    await plays(install(user, tmp_path, wheel, **without_node(tmp_path)))

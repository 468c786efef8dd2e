"""Installed outside the checkout, as a user would, it plays. This needs the package registries."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.home import Home, until

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.timeout(900)


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """A HOME whose `backline` folder is a repository of the files here, committed or not."""
    user = tmp_path_factory.mktemp("user")
    clone = user / "backline"
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if name and (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *command, cwd=clone, HOME=str(user))
    yield user
    shutil.rmtree(user)


def install(user, folder, source, **variables):
    places = {"HOME": str(user), "UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    pins = ["--python", sys.executable, "--constraints", ROOT / "requirements.lock"]
    run("uv", "tool", "install", *pins, source, cwd=folder, **places | variables)
    return Home(folder / "home", folder / "bin")


async def plays(home):
    try:
        async with home.model() as model:

            async def is_heard():
                return ((await model.call("get_session_state"))["peak_db"] or -99) > -40

            assert (await model.call("set_code", code='s("bd*4")'))["status"] == "playing"
            await until(is_heard)
            assert "lpf" in (await model.call("get_strudel_reference", query="lpf")).text
        assert (
            "Type=notify" in (await home.cli("service", "install", "--print", "--platform", "linux")).stdout
        )
    finally:
        home.close()
        shutil.rmtree(home.bin.parent / "tools")


async def test_an_sdist_and_its_wheel_need_no_node(user, tmp_path):
    broken = tmp_path / "broken"
    broken.mkdir()
    for name in ("node", "npm"):
        (broken / name).symlink_to(shutil.which("false"))
    without_node = {"HOME": str(user), "PATH": f"{broken}:{os.environ['PATH']}"}
    build = ["uv", "build", "--python", sys.executable, "--out-dir", tmp_path]
    run(*build, "--sdist", cwd=user / "backline", HOME=str(user))
    run(*build, "--wheel", *tmp_path.glob("*.tar.gz"), cwd=tmp_path, **without_node)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"backline"}
    sources = run("git", "ls-files", "actors", "daemon", "systemd", cwd=user / "backline").splitlines()
    assert {f"backline/{name}" for name in sources} <= set(names)
    await plays(install(user, tmp_path, wheel, **without_node))


async def test_from_a_git_url(user, tmp_path):
    await plays(install(user, tmp_path, f"git+{(user / 'backline').as_uri()}"))

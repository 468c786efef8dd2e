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


def without_node(folder):
    broken = folder / "broken"
    if not broken.exists():
        broken.mkdir()
        for name in ("node", "npm"):
            (broken / name).symlink_to(shutil.which("false"))
    return {"PATH": f"{broken}:{os.environ['PATH']}"}


def build_wheel_from_sdist(user, folder):
    build = ["uv", "build", "--python", sys.executable, "--out-dir", folder]
    run(*build, "--sdist", cwd=user / "backline", HOME=str(user))
    run(*build, "--wheel", *folder.glob("*.tar.gz"), cwd=folder, HOME=str(user), **without_node(folder))
    [wheel] = folder.glob("*.whl")
    return wheel


async def test_a_git_url_plays_and_an_sdist_makes_the_same_files_with_no_node(user, tmp_path):
    with zipfile.ZipFile(build_wheel_from_sdist(user, tmp_path)) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info" not in name}
    sources = run("git", "ls-files", "actors", "daemon", "systemd", cwd=user / "backline").splitlines()
    assert {f"backline/{name}" for name in sources} <= shipped

    home = install(user, tmp_path, f"git+{(user / 'backline').as_uri()}")
    [package] = tmp_path.glob("tools/*/lib/*/site-packages/backline")
    files = [path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert {str(path.relative_to(package.parent)) for path in files} == shipped
    await plays(home)

"""Bundles the page whenever the package is built, so that a wheel or an sdist needs no Node."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

ROOT = Path(__file__).resolve().parent
WEB = ROOT / "web"


def bundle(web: Path) -> None:
    if not shutil.which("npm"):
        raise SystemExit(
            "Building Backline from its source needs Node.js and npm, for the page: "
            "`sudo apt install nodejs npm` or `brew install node`. A built wheel needs neither."
        )
    installed = web / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (web / "package-lock.json").stat().st_mtime:
        subprocess.run(["npm", "ci", "--include=dev", "--no-audit", "--no-fund"], cwd=web, check=True)
    subprocess.run(["npm", "run", "build"], cwd=web, check=True)


def bundle_into(destination: Path) -> None:
    """Builds in a clean copy, so that what is shipped comes from the lock file and nothing left lying."""
    with tempfile.TemporaryDirectory() as scratch:
        web = Path(scratch, "web")
        shutil.copytree(WEB, web, ignore=shutil.ignore_patterns("node_modules", "dist"))
        bundle(web)
        shutil.rmtree(destination, ignore_errors=True)
        shutil.copytree(web / "dist", destination)


class BuildWithPage(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "backline")
        # Every module in tools/ is served, so one left by an earlier build must not be shipped.
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if (ROOT / "PKG-INFO").exists():
            return  # an sdist, which has its bundle
        if self.editable_mode:
            bundle(WEB)
        else:
            bundle_into(package / "web" / "dist")


class SdistWithPage(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        bundle_into(Path(base_dir, "web", "dist"))


setup(cmdclass={"build_py": BuildWithPage, "sdist": SdistWithPage})

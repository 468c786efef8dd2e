"""The sounds that Backline makes itself: their names, and their files in the cache."""

import subprocess
import zlib
from pathlib import Path

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.children import python_module
from backline.actors.runtime.lines import Lines

from .messages import Files, Unavailable

# Each drum and its number of variants.
KIT = {
    "bd": 6, "sd": 5, "hh": 5, "oh": 3, "cp": 3, "rim": 3, "rm": 2, "cb": 2,
    "lt": 3, "mt": 3, "ht": 3, "sh": 3, "perc": 6, "cr": 2, "rd": 2,
}  # fmt: skip


def files_of(name: str) -> Files:
    return [f"built-in/{name}-{variant}.wav" for variant in range(KIT[name])]


class BuiltIn:
    def __init__(self, context: Context, cache: Path) -> None:
        self._context = context
        # Named after the code, so that a changed sound is made anew.
        sources = sorted(Path(__file__).with_name("synthesis").glob("*.py"))
        self._folder = cache / f"{zlib.crc32(b''.join(each.read_bytes() for each in sources)):08x}"
        self._names = [f"{name}-{n}.wav" for n in range(max(KIT.values())) for name in KIT if n < KIT[name]]
        self._rendering: dict[str, trio.Event] = {}

    def prepare(self) -> None:
        missing = [
            name for name in self._names if name not in self._rendering and not (self._folder / name).exists()
        ]
        if missing:
            self._rendering |= {name: trio.Event() for name in missing}
            self._context.spawn(self._render, missing)

    async def file(self, name: str) -> Path:
        path = self._folder / name
        if name not in self._names:
            raise Unavailable(f"There is no built-in file {name!r}.")
        if not path.exists():
            self.prepare()
            await self._rendering[name].wait()
        if not path.exists():
            raise Unavailable(f"The built-in sounds could not be written to {self._folder}.")
        return path

    async def _render(self, names: list[str]) -> None:
        command = python_module(f"{__package__}.synthesis", str(self._folder), *names)
        child = await self._context.open_child(command, stdout=subprocess.PIPE)
        assert child.process.stdout
        left = set(names)
        async for line in Lines(child.process.stdout, 1000):
            left.remove(name := line.decode().strip())
            self._rendering.pop(name).set()
        await child.end()
        for name in left:
            self._rendering.pop(name).set()

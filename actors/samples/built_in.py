"""The files of the sounds that Backline makes itself, rendered once into the cache."""

import shutil
import subprocess
import zlib
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.children import python_module
from backline.actors.runtime.lines import Lines

from .built_in_names import FILE_NAMES, file_names
from .messages import Unavailable


class BuiltIn:
    """One child renders what is missing, a file at a time. A file that somebody waits for goes first."""

    def __init__(self, context: Context, cache: Path) -> None:
        self._context = context
        # Named after the code, so that a changed sound is made anew.
        sources = sorted(Path(__file__).with_name("synthesis").glob("*.py"))
        self._folder = cache / f"{zlib.crc32(b''.join(each.read_bytes() for each in sources)):08x}"
        self._queue: OrderedDict[str, trio.Event] = OrderedDict()

    def prepare(self, names: Iterable[str]) -> None:
        for file_name in file_names(names):
            self._order(file_name)

    async def file(self, file_name: str) -> Path:
        if file_name not in FILE_NAMES:
            raise Unavailable("There is no such built-in file")
        if (rendered := self._order(file_name)) is not None:
            self._queue.move_to_end(file_name, last=False)
            await rendered.wait()
        if not (path := self._folder / file_name).exists():
            raise Unavailable(f"The built-in sounds could not be written to {self._folder}")
        return path

    def _order(self, file_name: str) -> trio.Event | None:
        if (self._folder / file_name).exists():
            return None
        if not self._queue:
            self._context.spawn(self._render)
        return self._queue.setdefault(file_name, trio.Event())

    async def _render(self) -> None:
        for outdated in set(self._folder.parent.glob("*")) - {self._folder}:
            await trio.to_thread.run_sync(shutil.rmtree, outdated, True)
        command = python_module(f"{__package__}.synthesis", str(self._folder))
        child = await self._context.open_child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.process.stdin and child.process.stdout
        # The child prints a line whenever it is ready for a name, and so also when it has saved a file.
        file_name = None
        with suppress(trio.BrokenResourceError):
            async for _ in Lines(child.process.stdout, 100):
                if file_name:
                    self._queue.pop(file_name).set()
                if not (file_name := next(iter(self._queue), None)):
                    break
                await child.process.stdin.send_all(f"{file_name}\n".encode())
        while self._queue:
            self._queue.popitem()[1].set()
        await child.end()

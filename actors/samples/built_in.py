"""The files of the sounds that Backline makes itself, rendered once into the cache."""

import shutil
import zlib
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.worker import Worker

from .built_in_names import FILE_NAMES, file_names
from .messages import Unavailable


class BuiltIn:
    """One child renders what is missing, a file at a time. A file that somebody waits for goes first."""

    def __init__(self, context: Context, cache: Path) -> None:
        self._context = context
        # The folder is named for a checksum of the synthesis code, so that an upgrade renders anew.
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
        module = f"{__package__}.synthesis"
        async with await Worker.open(self._context, module, subject="the built-in sounds") as worker:
            while file_name := next(iter(self._queue), None):
                with suppress(Refusal):  # whoever waits for the file finds it missing, and says so
                    await worker.ask("save", folder=str(self._folder), file_name=file_name)
                self._queue.pop(file_name).set()

"""The library's worker process, which the library actor starts."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import trio

from backline.actors.runtime.worker_channel import Channel

from ..sources.files import LibraryFile
from ..sources.lexicon import Lexicon
from ..sources.lexicon_api import LexiconApi
from . import functions
from .library import Library
from .writes.changes import Change

# A scan must not take a core from the audio.
NICENESS = 5


class Handlers:
    """What the actor may ask."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._library: Library
        handlers = (self.open, self.call, self.change, self.cancel_player_starts, self.pause)
        self.daemon = Channel.to_daemon({each.__name__: each for each in handlers})

    async def open(self, file: Path | None, base_url: str, api_key: str | None, token: str | None) -> None:
        if file:
            self._library = Library(LibraryFile(file), self.daemon)
            return
        api = LexiconApi(
            base_url,
            api_key,
            token,
            self._nursery,
            keep_token=lambda token: self.daemon.notify(token=token),
            show_absence=lambda reason: self.daemon.notify(absent_because=reason),
        )
        self._library = Library(Lexicon(api, self._nursery), self.daemon)

    async def call(self, function: str, arguments: Sequence[Any]) -> Any:
        reply = await getattr(functions, function)(self._library, *arguments)
        # Half an emoji in one title would make the whole reply unsendable.
        return json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))

    async def change(self, function: str, arguments: Sequence[Any], client: str, change_id: int) -> Any:
        return await self.call(function, (Change(self._library, client, change_id), *arguments))

    async def cancel_player_starts(self) -> None:
        for scope in self._library.player_starts:
            scope.cancel()

    async def pause(self) -> str | None:
        return await self._library.lexicon.api.pause()


async def main() -> None:
    async with trio.open_nursery() as nursery:
        await Handlers(nursery).daemon.carry()
        nursery.cancel_scope.cancel()


if __name__ == "__main__":
    os.nice(NICENESS)
    trio.run(main)

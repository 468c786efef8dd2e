"""Run by the library actor, with the link on standard input and output."""

import json
import os
from pathlib import Path
from typing import Any

import trio

from backline.actors.runtime.messages import Hush, Message

from .. import link
from ..messages import Ask
from ..sources.files import LibraryFile
from ..sources.lexicon import Lexicon
from ..sources.lexicon_api import LexiconApi
from ..sources.source import Source
from . import (
    commands,
    exporting,
    file_writes,
    player,
    playlist_writes,
    reads,
    relinking,
    selecting,
    tag_writes,
    undoing,
)
from .library import Library

# A scan must not take a core from the audio.
NICENESS = 5
PARTS = (
    *(reads, selecting, exporting, player, commands),
    *(tag_writes, playlist_writes, file_writes, relinking, undoing),
)
HANDLERS = {kind: handler for part in PARTS for kind, handler in part.serves.handlers.items()}


class Worker:
    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._library: Library
        sending, receiving = trio.lowlevel.FdStream(os.dup(1)), trio.lowlevel.FdStream(os.dup(0))
        os.dup2(2, 1)  # whatever a library prints stays out of the link
        self.link = link.Link(sending, receiving, self._answer)

    async def _answer(self, message: Message[Any]) -> Any:
        match message:
            case Ask():
                reply = await HANDLERS[type(message.request)](self._library, message.request, message.client)
                # Half an emoji in one title would make the whole reply unsendable.
                return json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
            case Hush():
                return await player.hush(self._library)
            case link.Open():
                self._library = Library(self._source(message), self.link)
        return None

    def _source(self, settings: link.Open) -> Source:
        if settings.source != "lexicon":
            return LibraryFile(Path(settings.source))
        api = LexiconApi(
            settings.base_url,
            settings.api_key,
            settings.paired_token,
            self._nursery,
            keep_token=lambda token: self.link.tell(link.KeepToken(token)),
            show_absence=lambda reason: self.link.tell(link.Presence(reason)),
        )
        return Lexicon(api, self._nursery)


async def main() -> None:
    async with trio.open_nursery() as nursery:
        await Worker(nursery).link.serve()
        nursery.cancel_scope.cancel()


if __name__ == "__main__":
    os.nice(NICENESS)
    trio.run(main)

"""What every request's handler is given, and how a module declares its handlers."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import trio

from backline.actors.runtime.messages import Json, Refusal

from ..link import Link
from ..model.filters import Matcher
from ..model.names import Playlist, pick_playlist
from ..model.table import Array, Mask, Table
from ..sources.lexicon import Lexicon
from ..sources.source import Source

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Json]])
CLIENTS_REMEMBERED = 200
IDS_SHOWN = 200


class Handlers:
    """Marks `async def handler(library, request, client)` as the answer to its request's type."""

    def __init__(self) -> None:
        self.handlers: dict[type, Callable[..., Awaitable[Json]]] = {}

    def __call__(self, handler: Handler) -> Handler:
        self.handlers[list(inspect.signature(handler).parameters.values())[1].annotation] = handler
        return handler


class Library:
    def __init__(self, source: Source, daemon: Link) -> None:
        self.source = source
        self.daemon = daemon
        # Held from a write's first read to its end, so that two clients cannot undo each other's merges.
        self.writing = trio.Lock()
        self.starting_sound: set[trio.CancelScope] = set()
        self._memories: dict[str, dict[str, Any]] = {}

    @property
    def lexicon(self) -> Lexicon:
        if not isinstance(self.source, Lexicon):
            raise Refusal(
                "This library is a file, which Backline only reads, so nothing was done. Writing and playing "
                "need Lexicon. export_playlist saves tracks as a file that your DJ program can import."
            )
        return self.source

    def memory_of(self, client: str) -> dict[str, Any]:
        """What a client was last shown."""
        memory = self._memories[client] = self._memories.pop(client, {})
        if len(self._memories) > CLIENTS_REMEMBERED:
            del self._memories[next(iter(self._memories))]
        return memory

    async def playlist(self, name: object) -> Playlist:
        return pick_playlist(name, await self.source.playlists())

    async def matching(self, table: Table, filter: Json) -> Mask:
        async def members(name: object) -> Sequence[int]:
            return await self.source.members(await self.playlist(name))

        return await Matcher(table, self.source.taxonomy, members).matching(filter)

    async def find(self, ids: Sequence[int]) -> tuple[Table, Array]:
        """The snapshot and these tracks' rows in it. All must exist."""
        table = await self.source.table(including=ids)
        rows = table.rows_of(ids)
        if unknown := [each for each, row in zip(ids, rows, strict=True) if row < 0]:
            raise unknown_tracks(unknown)
        return table, rows


def unknown_tracks(ids: Sequence[int]) -> Refusal:
    which = (
        f"is no track with id {ids[0]}" if len(ids) == 1 else f"are no tracks with {len(ids)} of these ids"
    )
    return Refusal(
        f"There {which}, so nothing was done. search_tracks gives ids.", unknown_ids=ids[:IDS_SHOWN]
    )

"""What each of the worker's functions is given: the source, and the way back to the daemon."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import trio

from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.worker_channel import Channel

from ..model.filters import Matcher
from ..model.names import Playlist, pick_playlist
from ..model.table import Array, Mask, Table
from ..sources.lexicon import Lexicon
from ..sources.source import Source

if TYPE_CHECKING:
    from ..journal import Journal

CLIENTS_REMEMBERED = 200
IDS_SHOWN = 200


class RemoteJournal:
    """Passes each call on to the `Journal`, which is in the daemon."""

    def __init__(self, daemon: Channel) -> None:
        self._daemon = daemon

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self._daemon.ask("journal", method=method, arguments=arguments)


class Library:
    def __init__(self, source: Source, daemon: Channel) -> None:
        self.source = source
        self.daemon = daemon
        self.journal = cast("Journal", RemoteJournal(daemon))
        # Held from a write's first read to its end, so that no write is based on what another replaces.
        self.writing = trio.Lock()
        self.player_starts: set[trio.CancelScope] = set()
        self._memories: dict[str, dict[str, Any]] = {}

    @property
    def lexicon(self) -> Lexicon:
        return self.require_lexicon()

    def require_lexicon(self) -> Lexicon:
        if not isinstance(self.source, Lexicon):
            raise Refusal(
                "This library is a file, which Backline only reads, so nothing was done. Writing and playing "
                "need Lexicon. export_playlist saves tracks as a file that your DJ program can import."
            )
        return self.source

    def memory_of(self, client: str) -> dict[str, Any]:
        """What a client was last shown, so that its confirmation can be checked against that."""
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

"""Lexicon as a source.

Lexicon's own search is never used. Depending on the version it stops at 1,000 results, ignores some
filters, and matches nothing for others. The library is scanned instead, and searched here.
"""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import trio

from backline.actors.runtime.messages import Json, Refusal

from ..model.locations import is_stream
from ..model.names import Kind, Label, Playlist, Taxonomy
from ..model.table import Table, require_size
from ..model.tracks import DATES, NUMBERS, TEXTS
from .lexicon_api import NO_PLAYLIST, NO_TRACK, LexiconApi, LexiconRejected
from .source import NoSuchTrack, Source

STALEST_SECONDS = 30.0
RESCAN_SECONDS = 20.0
KEEP_WARM_SECONDS = 120.0
PAGE = 1000
SCAN_ATTEMPTS = 3
SCAN = {
    "source": "all",
    "limit": PAGE,
    "fields": [*NUMBERS, *TEXTS, *DATES, "tags", "type", "archived", "incoming"],
    "sort": [{"field": "id", "dir": "asc"}],
}
KINDS: dict[str, Kind] = {"1": "folder", "2": "playlist", "3": "smartlist"}


@dataclass(frozen=True)
class ScannedPage:
    """Where a page of the last scan lies in the snapshot, so that an unchanged page is not parsed again."""

    digest: bytes
    end: int
    total: int


def as_track(record: Json) -> Json:
    record["streaming"] = str(record.get("type")) == "1" or is_stream(record.get("location") or "")
    return record


def walk(nodes: Sequence[Json], parent: Playlist | None) -> Iterator[Playlist]:
    for node in sorted(nodes, key=lambda node: (node.get("position") or 0, node["id"])):
        name = node.get("name") or ""
        path = f"{parent.path}/{name}" if parent else name
        playlist = Playlist(node["id"], name, path, KINDS[str(node["type"])], parent.id if parent else None)
        yield playlist
        yield from walk(node.get("playlists") or (), playlist)


class Lexicon(Source):
    def __init__(self, api: LexiconApi, nursery: trio.Nursery) -> None:
        self.api = api
        self._nursery = nursery
        self._table = Table.of([])
        self._pages: dict[int, ScannedPage] = {}
        # Wall time, which unlike monotonic time goes on while a laptop sleeps.
        self._scan_began = self._expired_at = self._wanted_at = -math.inf
        self._scanning = trio.Lock()
        self._failure: tuple[float, Refusal] | None = None
        self._written: dict[int, Json] = {}  # the tracks written since the present scan began
        self._gone: set[int] = set()
        self._keeping_warm = False

    async def describe(self) -> Json:
        old = await self.api.selection() is None
        return {"source": "lexicon", "version": "1.11 or older" if old else "1.12 or newer", "writable": True}

    async def table(self, including: Sequence[int] = ()) -> Table:
        asked = self._wanted_at = time.time()
        await self._scanned_since(asked - STALEST_SECONDS)
        if self._unknown(including) - self._gone:
            await self._scanned_since(asked)
            self._gone |= self._unknown(including)
        if not self._keeping_warm:
            self._keeping_warm = True
            self._nursery.start_soon(self._keep_warm)
        return self._table

    async def live_table(self) -> Table:
        """A snapshot taken after this call began, for choosing what to write to."""
        await self._scanned_since(time.time())
        return self._table

    def expire(self) -> None:
        self._expired_at = time.time()

    def show_at_once(self, track: Json) -> None:
        self._written[track["id"]] = track
        if not self._table.put(track):
            self.expire()
        # The row now differs from its scanned page, which must be parsed again even if it is unchanged.
        (row,) = self._table.rows_of([track["id"]])
        self._pages = {start: page for start, page in self._pages.items() if not start <= row < page.end}

    async def track(self, track_id: int) -> Json:
        try:
            return as_track((await self.api.call("GET", "/track", id=track_id))["track"])
        except LexiconRejected as rejected:
            raise NoSuchTrack() if rejected.code == NO_TRACK else rejected from None

    async def root(self) -> Json:
        root: Json = (await self.api.call("GET", "/playlists"))["playlists"][0]
        return root

    async def smartlists(self) -> dict[int, Json]:
        """Each one's rules, by its id."""
        found, nodes = {}, [await self.root()]
        for node in nodes:
            nodes += node.get("playlists") or ()
            if node.get("smartlist"):
                found[node["id"]] = node["smartlist"]
        return found

    async def playlists(self) -> Sequence[Playlist]:
        return list(walk((await self.root()).get("playlists") or (), None))

    async def node(self, playlist_id: int) -> Json | None:
        try:
            node: Json = (await self.api.call("GET", "/playlist", id=playlist_id))["playlist"]
        except LexiconRejected as rejected:
            if rejected.code != NO_PLAYLIST:
                raise
            return None
        return node

    async def members(self, playlist: Playlist) -> Sequence[int]:
        ids = (await self.node(playlist.id) or {}).get("trackIds") or []
        return list(dict.fromkeys(ids)) if playlist.kind == "folder" else ids

    async def taxonomy(self) -> Taxonomy:
        reply = await self.api.call("GET", "/tags")
        names = {category["id"]: category["label"] for category in reply["categories"]}
        # A category's own list of tags can be wrong in old versions; each tag's `categoryId` is right.
        tags = [
            Label(
                tag["id"], tag["label"], f"{names.get(tag['categoryId'])}/{tag['label']}", tag["categoryId"]
            )
            for tag in reply["tags"]
        ]
        self.known_tags = Taxonomy([Label(number, name, name) for number, name in names.items()], tags)
        return self.known_tags

    def _unknown(self, ids: Sequence[int]) -> set[int]:
        return {each for each, row in zip(ids, self._table.rows_of(ids).tolist(), strict=True) if row < 0}

    async def _scanned_since(self, oldest: float) -> None:
        def is_fresh() -> bool:
            return max(oldest, self._expired_at) <= self._scan_began <= time.time()

        if is_fresh():
            return
        asked = trio.current_time()
        async with self._scanning:
            if is_fresh():
                return
            if self._failure and self._failure[0] > asked:  # the scan that this caller waited for
                raise self._failure[1]
            try:
                for _ in range(SCAN_ATTEMPTS):
                    if await self._scan():
                        return
                raise Refusal("Tracks keep leaving Lexicon while they are read. Try again when it is done.")
            except Refusal as refusal:
                self._failure = trio.current_time(), refusal
                raise

    async def _scan(self) -> bool:
        """False if tracks were deleted meanwhile, which shifts the pages and could hide others."""
        began, self._written = time.time(), {}
        await self.taxonomy()
        parts: list[Table] = []
        pages: dict[int, ScannedPage] = {}
        offset, total = 0, None
        while total is None or offset < total:
            content = await self.api.fetch("GET", "/tracks", SCAN | {"offset": offset})
            digest, page = hashlib.sha1(content).digest(), self._pages.get(offset)
            if page and page.digest == digest:
                parts.append(self._table.part(slice(offset, page.end)))
            else:
                reply = self.api.unwrap(content)
                require_size(reply["total"])
                parts.append(Table.of([as_track(record) for record in reply["tracks"]]))
                page = ScannedPage(digest, offset + len(parts[-1]), reply["total"])
            if page.total < (total or 0) or page.end == offset < page.total:
                return False
            pages[offset] = page
            offset, total = page.end, page.total
        if pages != self._pages:
            self._table = Table.joined(parts)
            self._pages = pages if len(self._table) == total else {}
            self._gone = set()
        for track in list(self._written.values()):
            self.show_at_once(track)
        self._scan_began = began
        return True

    async def _keep_warm(self) -> None:
        """Rescans ahead of need for a while after each question, and then leaves Lexicon alone."""
        with suppress(Refusal):
            while True:
                await trio.sleep(min(max(self._scan_began + RESCAN_SECONDS - time.time(), 5), RESCAN_SECONDS))
                if time.time() - self._wanted_at > KEEP_WARM_SECONDS:
                    break
                await self._scanned_since(time.time() - RESCAN_SECONDS + 1)
        self._keeping_warm = False

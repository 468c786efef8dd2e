"""Questions about what the library holds."""

from collections import Counter

import numpy as np

from backline.actors.runtime.messages import Json

from ..link import ListChanges
from ..messages import ListPlaylists, ListTags, ReadPlaylist, ReadTrack, Search, Summarise
from ..model.filters import FILTER_FIELDS, sorted_rows
from ..model.keys import read_key
from ..model.tracks import FIELDS, FLAGS, MARKS, field_named
from ..sources.source import NoSuchTrack
from .library import IDS_SHOWN, Handlers, Library, unknown_tracks
from .showing import REPLY_CHARACTERS, TEXT_IN_A_LIST, page_of, shortened, size, track_list, whole_record

serves = Handlers()
GENRES_SHOWN = 30
LONGEST_TEXT = 10_000


@serves
async def summarise(library: Library, request: Summarise, client: str) -> Json:
    source = library.source
    about, table, taxonomy = await source.describe(), await source.table(), await source.taxonomy()
    active = ~table["archived"]
    notations: Counter[str | None] = Counter()
    for key, count in Counter(table["key"][active].tolist()).items():
        notations[read_key(key)[1]] += count
    del notations[None]
    genres = Counter(table["genre"][active].tolist())
    del genres[""]
    kinds = Counter(playlist.kind for playlist in await source.playlists())
    rows, tag_ids = table.tag_pairs()
    uses = Counter(tag_ids[active[rows]].tolist())
    head = about | {
        "total": int(active.sum()),
        "archived": int((~active).sum()),
        "streaming": int((table["streaming"] & active).sum()),
        "coverage": {
            name: int((table.is_set(name) & active).sum()) for name in ("bpm", "key", "energy", "tags")
        },
        "key_notation": notations.most_common(1)[0][0] if notations else None,
        "playlists": {kind: kinds[kind] for kind in ("folder", "playlist", "smartlist")},
        "genres_total": len(genres),
        "top_genres": {shortened(genre, 80): count for genre, count in genres.most_common(GENRES_SHOWN)},
        "recent_changes": await library.daemon.ask(ListChanges()),
        "tags_total": len(taxonomy.tags),
    }
    categories = {category.id: category.name for category in taxonomy.categories}
    tags = [
        {
            "id": tag.id,
            "label": tag.name,
            "category": categories.get(tag.category_id or 0),
            "tracks": uses[tag.id],
        }
        for tag in taxonomy.tags
    ]
    return page_of(head, tags, request.offset).reply("tags")


@serves
async def list_playlists(library: Library, request: ListPlaylists, client: str) -> Json:
    nodes = [playlist.shown() for playlist in await library.source.playlists()]
    if request.tree:
        nodes = [node | {"playlists": []} if node["kind"] == "folder" else node for node in nodes]
    page = page_of({"total": len(nodes)}, nodes, request.view.offset, request.view.limit)
    if not request.tree:
        return page.reply("playlists")
    # A node whose folder was on an earlier page stands at the top, and `parent_id` places it.
    by_id = {node["id"]: node for node in page.items}
    top: list[Json] = []
    for node in page.items:
        (by_id[node["parent_id"]]["playlists"] if node["parent_id"] in by_id else top).append(node)
    return page.reply("playlists", top)


@serves
async def list_tags(library: Library, request: ListTags, client: str) -> Json:
    await library.source.describe()  # a file that cannot be read is not a library without tags
    taxonomy = await library.source.taxonomy()
    # Paged in runs of tags, so that one huge category cannot overfill a reply.
    runs = []
    for category in taxonomy.categories:
        tags = [{"id": tag.id, "label": tag.name} for tag in taxonomy.tags if tag.category_id == category.id]
        runs += [
            {"id": category.id, "label": category.name, "tags": tags[start : start + 100]}
            for start in range(0, len(tags) or 1, 100)
        ]
    page = page_of(
        {"total": len(taxonomy.categories), "tags_total": len(taxonomy.tags)}, runs, request.offset
    )
    merged: dict[int, Json] = {}
    for run in page.items:
        merged.setdefault(run["id"], run | {"tags": []})["tags"] += run["tags"]
    return page.reply("categories", list(merged.values()))


@serves
async def read_playlist(library: Library, request: ReadPlaylist, client: str) -> Json:
    playlist = await library.playlist(request.playlist)
    ids = await library.source.members(playlist)
    table = await library.source.table(including=ids)
    rows = table.rows_of(ids)
    head: Json = {
        "playlist": playlist.shown(),
        "minutes": round(float(table["duration"][rows[rows >= 0]].sum()) / 60, 1),
    }
    if gone := [each for each, row in zip(ids, rows.tolist(), strict=True) if row < 0]:
        head |= {"deleted_tracks": len(gone), "deleted_track_ids": gone[:IDS_SHOWN]}
    return await track_list(library, table, rows[rows >= 0], request.view, head)


@serves
async def search(library: Library, request: Search, client: str) -> Json:
    table = await library.source.table()
    rows = np.flatnonzero(await library.matching(table, request.filter))
    head, also = {}, []
    if request.sort:
        rows = sorted_rows(table, rows, request.sort)
        also = [term.strip().lstrip("+-") for term in request.sort.split(",")]
    named = [name for each in request.filter if (name := field_named(each, FILTER_FIELDS)) in FIELDS]
    if not len(rows) and (
        unset := [name for name in named if name not in FLAGS and not table.is_set(name).any()]
    ):
        head["note"] = f"No track in this library has a value for {', '.join(unset)}."
    return await track_list(library, table, rows, request.view, head, also=also)


@serves
async def read_track(library: Library, request: ReadTrack, client: str) -> Json:
    try:
        record = await library.source.track(request.track_id)
    except NoSuchTrack:
        raise unknown_tracks([request.track_id]) from None
    tags = await library.source.taxonomy()
    track = whole_record(record, tags, LONGEST_TEXT)
    if size(track | dict.fromkeys(MARKS)) > REPLY_CHARACTERS - 1000:
        track = whole_record(record, tags, TEXT_IN_A_LIST)
    # A grid set beat by beat has a thousand markers, so cues and markers are paged as one list.
    marks = [(name, mark) for name in MARKS for mark in track.pop(name)]
    page = page_of(track, marks, request.offset)
    reply = page.reply("cuepoints")
    return reply | {name: [mark for kind, mark in page.items if kind == name] for name in MARKS}

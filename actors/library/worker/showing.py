"""Tracks as a client sees them, in replies of a size that it can take."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from backline.actors.runtime.messages import Json

from ..messages import View
from ..model.names import Taxonomy
from ..model.table import Array, Table, file_type
from ..model.tracks import COMPACT, FIELDS, FLAGS, MARKS, NUMBERS, ZERO_IS_A_VALUE, field_named
from ..sources.source import NoSuchTrack
from .library import Library

REPLY_CHARACTERS = 19_000
TEXT_IN_A_LIST = 500
SHORTENED = re.compile(r"\[\d+ more characters\]")
MARKS_IN_A_LIST = 32
# Lexicon's bookkeeping, flags that it leaves false whatever the track has, and bulk.
NOT_SHOWN = {"data", "waveform", "locationUnique", "hasCuepoints", "hasTempomarkers", "type"}
MARK_BOOKKEEPING = {"id", "trackId", "data"}


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


class Page:
    """Takes items until the reply is full. `next_offset` then says where the next call goes on."""

    def __init__(self, head: Json, total: int, offset: int) -> None:
        self.items: list[Any] = []
        self._head, self._total, self._offset = head, total, offset
        self._room = REPLY_CHARACTERS - size(head)

    def add(self, item: object) -> bool:
        self._room -= size(item) + 1
        if fits := self._room >= 0 or not self.items:
            self.items.append(item)
        return fits

    def reply(self, name: str, items: object = None) -> Json:
        end = self._offset + len(self.items)
        more = {"next_offset": end} if end < self._total else {}
        return self._head | more | {name: self.items if items is None else items}


def page_of(head: Json, items: Sequence[object], offset: int, limit: int | None = None) -> Page:
    page = Page(head, len(items), offset)
    for item in items[offset:][:limit]:
        if not page.add(item):
            break
    return page


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}[{len(text) - longest} more characters]"


def shown_value(name: str, value: Any, tags: Taxonomy, longest: int) -> Any:
    """None for whatever is unset, such as the 0 BPM of a track that was never analysed."""
    if name == "tags":
        return tags.labels_of(value or ())
    if name in MARKS:
        return [
            {
                key: part
                for key, part in mark.items()
                if key not in MARK_BOOKKEEPING and part not in (None, "")
            }
            for mark in value or ()
        ]
    if name in FLAGS:
        return bool(value)
    if name in NUMBERS:
        value = round(value or 0, 2)
        return (int(value) if value == int(value) else value) if value or name in ZERO_IS_A_VALUE else None
    return (shortened(value, longest) or None) if isinstance(value, str) else value


def shown(track: Json, fields: Iterable[str], tags: Taxonomy, keep_unset: bool = False) -> Json:
    values = {name: shown_value(name, track.get(name), tags, TEXT_IN_A_LIST) for name in fields}
    if keep_unset:
        return values
    return {name: value for name, value in values.items() if value not in (None, []) and value is not False}


def whole_record(track: Json, tags: Taxonomy, longest: int) -> Json:
    track = track | {"fileType": file_type(track.get("location") or "")}
    others = [name for name, value in track.items() if name not in NOT_SHOWN and size(value) < TEXT_IN_A_LIST]
    return {name: shown_value(name, track.get(name), tags, longest) for name in (*FIELDS, *others, *MARKS)}


async def track_list(
    library: Library,
    table: Table,
    rows: Array,
    view: View,
    head: Json | None = None,
    remark: Callable[[int], Json] = lambda place: {},
    also: Sequence[str] = (),
) -> Json:
    """A page of `rows`. `remark` adds to the track at a place, and `also` to the compact fields."""
    fields = [field_named(name, (*FIELDS, *MARKS)) for name in ("id", *(view.fields or (*COMPACT, *also)))]
    page = Page({"total": len(rows)} | (head or {}), len(rows), view.offset)
    tags = library.source.known_tags
    for place in range(len(rows))[view.offset :][: view.limit]:
        row = int(rows[place])
        if view.full or any(name in MARKS for name in fields):
            try:
                whole = await library.source.track(int(table["id"][row]))
            except NoSuchTrack:
                whole = table.track(row, FIELDS) | {"deleted": True}
            track = whole_record(whole, tags, TEXT_IN_A_LIST)
            track = track if view.full else {name: track[name] for name in fields}
            for name in MARKS:
                if len(marks := track.get(name, ())) > MARKS_IN_A_LIST:
                    track |= {
                        name: marks[:MARKS_IN_A_LIST],
                        f"{name}_left_for_get_track": len(marks) - MARKS_IN_A_LIST,
                    }
        else:
            track = shown(table.track(row, fields), fields, tags, keep_unset=bool(view.fields))
        if not page.add(track | remark(place)):
            break
    return page.reply("tracks")

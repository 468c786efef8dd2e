"""Writing custom tags and other fields of tracks, and adding to the taxonomy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from backline.actors.library.messages import LARGEST_WRITE, TagName, TrackUpdate
from backline.actors.library.model.names import Label, pick, trimmed
from backline.actors.library.model.tracks import caption
from backline.actors.library.sources.source import NoSuchTrack
from backline.actors.runtime.messages import Json, Refusal

from ..library import Library, unknown_tracks
from .changes import Change, State, Subject, for_each
from .track_edits import TrackFields, checked_edits

EXAMPLES = 10


@dataclass(frozen=True)
class Edit:
    track_id: int
    add: Sequence[int] = ()
    remove: Sequence[int] = ()
    fields: Json = field(default_factory=dict)


async def make_edits(library: Library, change: Change, edits: Sequence[Edit]) -> Json:
    async def make(place: int) -> bool:
        edit = edits[place]
        # Lexicon takes only the whole set of tags, so it is read just before it is written.
        track = await library.lexicon.track(edit.track_id)
        retagged = bool(edit.add or edit.remove)
        subject = TrackFields.of(library, track, [*edit.fields, *["tags"] * retagged])
        before = subject.state_of(track)
        tags = {"tags": sorted({*before["tags"], *edit.add} - set(edit.remove))} if retagged else {}
        return await change.make(subject, before, edit.fields | tags)

    return await for_each(change, [edit.track_id for edit in edits], make)


async def set_custom_tags(library: Library, change: Change, track_id: int, tags: Sequence[TagName]) -> Json:
    lexicon = library.lexicon
    async with library.writing:
        taxonomy = await lexicon.taxonomy()
        wanted = sorted(taxonomy.ids_of(tags))
        try:
            track = await lexicon.track(track_id)
        except NoSuchTrack:
            raise unknown_tracks([track_id]) from None
        subject = TrackFields.of(library, track, ["tags"])
        before = subject.state_of(track)
        await change.make(subject, before, {"tags": wanted})
    return {
        "change_id": change.id,
        "track": caption(track),
        "tags": taxonomy.labels_of(wanted),
        "removed": taxonomy.labels_of(tag for tag in before["tags"] if tag not in wanted),
    }


async def bulk_apply_tags(
    library: Library,
    change: Change,
    names: Sequence[TagName],
    track_ids: Sequence[int] | None,
    filter: Json | None,
    expected_count: int | None,
) -> Json:
    lexicon = library.lexicon
    if (track_ids is None) == (filter is None):
        raise Refusal("Give either track_ids or filter.")
    async with library.writing:
        taxonomy = await lexicon.taxonomy()
        tags, examples = taxonomy.ids_of(names), {}
        ids = list(dict.fromkeys(track_ids or ()))
        if filter is not None:
            table = await lexicon.live_table()
            rows = np.flatnonzero(await library.matching(table, filter))
            ids = table["id"][rows].tolist()
            examples = {
                "examples": [caption(table.track(row, ("artist", "title"))) for row in rows[:EXAMPLES]]
            }
        if len(ids) > LARGEST_WRITE:
            raise Refusal(
                f"{len(ids)} tracks match, and one write takes {LARGEST_WRITE} at most. Nothing was written. "
                f'Go in parts: add "id": "<={sorted(ids)[LARGEST_WRITE - 1]}" to the filter for the first.',
                count=len(ids),
            )
        if expected_count != len(ids) and (examples or expected_count is not None):
            doubt = (
                "A filter needs expected_count"
                if expected_count is None
                else f"expected_count is {expected_count}"
            )
            raise Refusal(
                f"{doubt}, and {len(ids)} tracks match. Nothing was written.", count=len(ids), **examples
            )
        reply = await make_edits(library, change, [Edit(each, add=tags) for each in ids])
    return reply | {"tags": taxonomy.labels_of(tags)}


async def update_tracks(library: Library, change: Change, updates: Sequence[TrackUpdate]) -> Json:
    lexicon = library.lexicon
    if twice := [each for each, count in Counter(u.track_id for u in updates).items() if count > 1]:
        raise Refusal("A track may have only one entry. Nothing was written.", repeated_ids=twice)
    async with library.writing:
        taxonomy, edits = await lexicon.taxonomy(), []
        for update in updates:
            try:
                add, remove = taxonomy.ids_of(update.add_tags), taxonomy.ids_of(update.remove_tags)
                if set(add) & set(remove):
                    raise Refusal("One tag is both added and removed.")
                edits.append(Edit(update.track_id, add, remove, checked_edits(update.edits)))
            except Refusal as refusal:
                raise Refusal(
                    f"Track {update.track_id}: {refusal} Nothing was written.", **refusal.details
                ) from None
        return await make_edits(library, change, edits)


class TagEntry(Subject):
    kind = "tag"
    route = "/tag"

    async def entries(self) -> Sequence[Label]:
        return (await self.lexicon.taxonomy()).tags

    async def require_unused(self, label: str) -> None:
        tag_id = self.ref["id"]
        if count := (await self.lexicon.live_table()).tagged([tag_id]).sum():
            raise Refusal(f"The tag is on {count} tracks now.")
        smartlists = await self.lexicon.smartlists()
        for rule in (rule for each in smartlists.values() for rule in each.get("rules") or ()):
            values = {str(value) for value in rule.get("values") or ()}
            if str(rule.get("operator")).startswith("Tags") and values & {str(tag_id), label}:
                raise Refusal("A smartlist uses the tag now.")

    async def read(self) -> State:
        entry = next((each for each in await self.entries() if each.id == self.ref["id"]), None)
        if not entry:
            return None
        return {"label": entry.name} | ({"categoryId": entry.category_id} if entry.category_id else {})

    async def write(self, current: State, wanted: State) -> State:
        if current:
            await self.require_unused(current["label"])
            await self.lexicon.api.call("DELETE", self.route, {"id": self.ref["id"]})
        else:
            self.ref["id"] = (await self.lexicon.api.call("POST", self.route, wanted))["id"]
        return await self.read()


class CategoryEntry(TagEntry):
    kind = "category"
    route = "/tag-category"

    async def entries(self) -> Sequence[Label]:
        return (await self.lexicon.taxonomy()).categories

    async def require_unused(self, label: str) -> None:
        if any(tag.category_id == self.ref["id"] for tag in (await self.lexicon.taxonomy()).tags):
            raise Refusal("The category has tags now, and Lexicon would delete them with it.")


async def create_entry(subject: TagEntry, change: Change, label: str, **more: int) -> Json:
    label = trimmed(label)
    alike = [each for each in await subject.entries() if trimmed(each.name).casefold() == label.casefold()]
    if same := next((each for each in alike if trimmed(each.name) == label), None):
        raise Refusal(f"The {subject.kind} {same.path!r} exists already, and labels are unique.", id=same.id)
    await change.make(subject, None, {"label": label, **more})
    reply = {"change_id": change.id, "id": subject.ref["id"], "label": label}
    return reply | ({"note": f"{alike[0].path!r} differs from it only in case."} if alike else {})


async def create_tag_category(library: Library, change: Change, label: str) -> Json:
    subject = CategoryEntry(library, {"id": None})
    async with library.writing:
        return await create_entry(subject, change, label)


async def create_tag(library: Library, change: Change, category_name: int | str, label: str) -> Json:
    subject = TagEntry(library, {"id": None})
    async with library.writing:
        category = pick("category", category_name, (await library.lexicon.taxonomy()).categories)
        reply = await create_entry(subject, change, label, categoryId=category.id)
    return reply | {"category": category.name}

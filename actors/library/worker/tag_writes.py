"""Writing custom tags and other fields of tracks, and adding to the taxonomy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from backline.actors.runtime.messages import Json, Refusal

from ..messages import LARGEST_WRITE, ApplyTags, CreateCategory, CreateTag, SetTags, UpdateTracks
from ..model.names import Label, pick, trimmed
from ..model.tracks import caption
from ..sources.source import NoSuchTrack
from .changes import Change, State, Subject, for_each
from .library import Handlers, Library, unknown_tracks
from .track_edits import TrackFields, checked_edits

serves = Handlers()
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


@serves
async def set_tags(library: Library, request: SetTags, client: str) -> Json:
    lexicon, change = library.lexicon, Change(library, client, "set_custom_tags")
    async with library.writing:
        taxonomy = await lexicon.taxonomy()
        wanted = sorted(taxonomy.ids_of(request.tags))
        try:
            track = await lexicon.track(request.track_id)
        except NoSuchTrack:
            raise unknown_tracks([request.track_id]) from None
        subject = TrackFields.of(library, track, ["tags"])
        before = subject.state_of(track)
        await change.make(subject, before, {"tags": wanted})
    return {
        "change_id": change.id,
        "track": caption(track),
        "tags": taxonomy.labels_of(wanted),
        "removed": taxonomy.labels_of(tag for tag in before["tags"] if tag not in wanted),
    }


@serves
async def apply_tags(library: Library, request: ApplyTags, client: str) -> Json:
    lexicon = library.lexicon
    if (request.track_ids is None) == (request.filter is None):
        raise Refusal("Give either track_ids or filter.")
    async with library.writing:
        taxonomy = await lexicon.taxonomy()
        tags, examples = taxonomy.ids_of(request.tags), {}
        ids = list(dict.fromkeys(request.track_ids or ()))
        if request.filter is not None:
            table = await lexicon.live_table()
            rows = np.flatnonzero(await library.matching(table, request.filter))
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
        if request.expected_count != len(ids) and (examples or request.expected_count is not None):
            expected = request.expected_count
            doubt = "A filter needs expected_count" if expected is None else f"expected_count is {expected}"
            raise Refusal(
                f"{doubt}, and {len(ids)} tracks match. Nothing was written.", count=len(ids), **examples
            )
        change = Change(library, client, "bulk_apply_tags")
        reply = await make_edits(library, change, [Edit(each, add=tags) for each in ids])
    return reply | {"tags": taxonomy.labels_of(tags)}


@serves
async def update_tracks(library: Library, request: UpdateTracks, client: str) -> Json:
    lexicon = library.lexicon
    if twice := [each for each, count in Counter(u.track_id for u in request.updates).items() if count > 1]:
        raise Refusal("A track may have only one entry. Nothing was written.", repeated_ids=twice)
    async with library.writing:
        taxonomy, edits = await lexicon.taxonomy(), []
        for update in request.updates:
            try:
                add, remove = taxonomy.ids_of(update.add_tags), taxonomy.ids_of(update.remove_tags)
                if set(add) & set(remove):
                    raise Refusal("One tag is both added and removed.")
                edits.append(Edit(update.track_id, add, remove, checked_edits(update.edits)))
            except Refusal as refusal:
                raise Refusal(
                    f"Track {update.track_id}: {refusal} Nothing was written.", **refusal.details
                ) from None
        return await make_edits(library, Change(library, client, "update_tracks"), edits)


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


@serves
async def create_category(library: Library, request: CreateCategory, client: str) -> Json:
    subject, change = CategoryEntry(library, {"id": None}), Change(library, client, "create_tag_category")
    async with library.writing:
        return await create_entry(subject, change, request.label)


@serves
async def create_tag(library: Library, request: CreateTag, client: str) -> Json:
    subject, change = TagEntry(library, {"id": None}), Change(library, client, "create_tag")
    async with library.writing:
        category = pick("category", request.category, (await library.lexicon.taxonomy()).categories)
        reply = await create_entry(subject, change, request.label, categoryId=category.id)
    return reply | {"category": category.name}

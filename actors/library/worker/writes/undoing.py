"""Taking a change back: each step in reverse, and only where nobody has touched it since."""

import json

from backline.actors.library.sources.lexicon_api import LexiconUnreachable
from backline.actors.runtime.messages import Json, Refusal

from ..library import Library
from .changes import Change, Subject, for_each
from .file_tags import FileTags
from .playlists import PlaylistNode
from .tags import CategoryEntry, TagEntry
from .track_edits import TrackFields

SUBJECTS: dict[str, type[Subject]] = {
    each.kind: each for each in (TrackFields, FileTags, PlaylistNode, TagEntry, CategoryEntry)
}


async def steps_of(undo: Change, change_id: int | None) -> tuple[Json, list[Json]]:
    found = await undo.begin_undo(change_id)
    steps = [json.loads(step) for step in reversed(found["steps"])]
    if steps[0]["kind"] == "command":
        raise Refusal(
            f"Change {found['change_id']} was Lexicon's own {steps[0]['action']}, which has no undo here. "
            "Try Lexicon's undo history, or give the change_id of an earlier change."
        )
    if found["state"] == "undone":
        raise Refusal(f"Change {found['change_id']} has been undone already.")
    return found, steps


async def undo_library_change(library: Library, change: Change, change_id: int | None) -> Json:
    lexicon, remarks = library.lexicon, dict[str, object]()
    interrupted = False

    async def take_back(place: int) -> bool:
        nonlocal interrupted
        step = steps[place]
        if step["ref"]["id"] is None:
            raise Refusal(
                f"Lexicon never confirmed creating this {step['kind']}. If it is there, delete it there."
            )
        subject = SUBJECTS[step["kind"]](library, dict(step["ref"]))
        try:
            if (current := await subject.read()) == step["before"]:
                return False
            if not step["after"]:  # it was deleted, so whatever has its id now is something else
                current, subject.ref = None, dict(step["ref"])
            if current != step["after"]:
                raise Refusal(f"Someone has changed this {step['kind']} since, so it was left as it is.")
            wanted = await subject.restorable(current, step["before"])
            if wanted != step["before"]:
                remarks["note"] = "Tracks that were deleted since, or listed twice, could not be put back."
            made = await change.make(subject, current, wanted)
        except LexiconUnreachable:
            interrupted = True
            raise
        if not current:  # made anew, and Lexicon chose its id
            remarks["id"] = subject.ref["id"]
        return made

    async with library.writing:
        found, steps = await steps_of(change, change_id)
        undone = found["change_id"]
        await lexicon.taxonomy()
        name = "track_ids" if steps[0]["kind"] in ("track", "file") else "ids"
        try:
            reply = await for_each(change, [step["ref"]["id"] for step in steps], take_back, name)
        except Refusal as refusal:
            raise Refusal(
                f"Change {undone} ({found['tool']}) was not undone. {refusal}", **refusal.details
            ) from None
        # An undo that was cut short stays the client's last change, so that asking again finishes it.
        if not interrupted:
            await library.journal.mark(undone, "undone" if reply["status"] == "done" else "partly undone")
        if found["undoes"] and reply["status"] == "done" and "id" not in remarks:
            await library.journal.mark(found["undoes"], "made")
    return reply | {"undid": undone, "tool": found["tool"]} | remarks

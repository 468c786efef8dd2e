"""Changing the DJ's library and audio files."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from backline.actors.library.messages import TrackUpdate
from backline.actors.runtime.messages import Json
from backline.daemon.mcp.toolset import Call, Toolset

from .arguments import (
    Count,
    Filter,
    Id,
    IdOrName,
    Name,
    Object,
    Offset,
    PlaylistName,
    Tags,
    TrackIds,
    one_write,
)
from .calls import ask, client_of, worker, write

toolset = Toolset("library")


class Update(BaseModel):
    model_config = ConfigDict(extra="forbid")

    track_id: Id
    add_tags: Tags | None = None
    remove_tags: Tags | None = None
    edits: Object | None = None


@toolset.tool("changes", needs="library_writes")
async def create_tag_category(call: Call, label: Name) -> Json:
    """Adds a tag category."""
    return await write(call, worker.create_tag_category, label)


@toolset.tool("changes", needs="library_writes")
async def create_tag(call: Call, category: IdOrName, label: Name) -> Json:
    """Adds a tag to a category."""
    return await write(call, worker.create_tag, category, label)


@toolset.tool("destroys", idempotent=True, needs="library_writes")
async def set_custom_tags(call: Call, track_id: Id, tags: Tags) -> Json:
    """Replaces all of a track's tags."""
    return await write(call, worker.set_custom_tags, track_id, tags)


@toolset.tool("changes", idempotent=True, needs="library_writes")
async def bulk_apply_tags(
    call: Call,
    tags: Annotated[Tags, Field(min_length=1)],
    track_ids: TrackIds | None = None,
    filter: Filter | None = None,
    expected_count: Count | None = None,
) -> Json:
    """Adds tags to up to 500 tracks, keeping theirs. A filter needs expected_count, from search_tracks."""
    return await write(call, worker.bulk_apply_tags, tags, track_ids, filter, expected_count)


@toolset.tool("destroys", idempotent=True, needs="library_writes")
async def update_tracks(call: Call, changes: Annotated[list[Update], BeforeValidator(one_write)]) -> Json:
    """Different tags and edits ({"energy":6,"rating":4}) for up to 500 tracks, as one change."""
    updates = [
        TrackUpdate(each.track_id, each.add_tags or (), each.remove_tags or (), each.edits or {})
        for each in changes
    ]
    return await write(call, worker.update_tracks, updates)


@toolset.tool("changes", needs="library_writes")
async def create_playlist(
    call: Call, name: Name, parent_id: PlaylistName | None = None, track_ids: TrackIds | None = None
) -> Json:
    """Creates a playlist with these tracks in order."""
    return await write(call, worker.create_playlist, name, parent_id, track_ids or ())


@toolset.tool("changes", needs="library_writes")
async def create_smartlist(
    call: Call,
    name: Name,
    rules: Annotated[list[Object], Field(min_length=1), BeforeValidator(one_write)],
    match_all: bool = True,
    parent_id: PlaylistName | None = None,
) -> Json:
    """A rule is like {"field":"energy","operator":"NumberBetween","values":[3,6]}. A wrong operator lists
    the field's own."""
    return await write(call, worker.create_smartlist, name, parent_id, rules, match_all)


@toolset.tool("changes", idempotent=True, needs="library_writes")
async def add_tracks_to_playlist(call: Call, playlist_id: PlaylistName, track_ids: TrackIds) -> Json:
    """Appends tracks, skipping those present."""
    return await write(call, worker.add_tracks_to_playlist, playlist_id, track_ids)


@toolset.tool("destroys", idempotent=True, needs="library_writes")
async def remove_tracks_from_playlist(
    call: Call, playlist_id: PlaylistName, track_ids: TrackIds, allow_empty: bool = False
) -> Json:
    """Removes tracks from a playlist. Emptying it needs allow_empty."""
    return await write(call, worker.remove_tracks_from_playlist, playlist_id, track_ids, allow_empty)


@toolset.tool("destroys", needs="library_writes")
async def delete_playlist(call: Call, playlist_id: PlaylistName, allow_playlist: bool = False) -> Json:
    """Deletes a smartlist; a playlist only with allow_playlist; never a folder."""
    return await write(call, worker.delete_playlist, playlist_id, allow_playlist)


@toolset.tool("destroys", needs="library_writes")
async def run_lexicon_command(
    call: Call, action: str | None = None, parameters: Object | None = None, confirmed: bool = False
) -> Json:
    """Lexicon's transport, cue, grid, analysis, rating and colour actions; no action lists them. One that
    changes data shows its targets, needs confirmed, and has no undo."""
    if confirmed and action:
        return await write(call, worker.run_lexicon_command, action, parameters or {}, call.epoch)
    return await ask(call, worker.send_command, client_of(call), action, parameters or {}, call.epoch)


@toolset.tool("destroys", idempotent=True, needs="library_writes")
async def write_tags_to_file(
    call: Call,
    track_ids: TrackIds,
    fields: list[str] | None = None,
    confirmed: bool = False,
    offset: Offset = 0,
) -> Json:
    """Shows how the library's title, artist, genre, key and so on would change the audio files' tags;
    writes when confirmed."""
    if confirmed:
        return await write(call, worker.write_tags_to_file, track_ids, fields)
    return await ask(call, worker.preview_file_tags, track_ids, fields, offset)


@toolset.tool("destroys", needs="library_writes")
async def find_path_relinks(
    call: Call,
    search_folders: Annotated[list[str], Field(min_length=1)],
    track_ids: list[Id] | None = None,
    confirmed: bool = False,
    offset: Offset = 0,
) -> Json:
    """Proposes new paths for missing files; applies the certain ones when confirmed (Lexicon 1.12)."""
    if confirmed:
        return await write(call, worker.find_path_relinks, search_folders, track_ids)
    return await ask(call, worker.preview_relinks, search_folders, track_ids, offset)


@toolset.tool("destroys", needs="library_writes")
async def undo_library_change(call: Call, change_id: Id | None = None) -> Json:
    """Takes back a write (default: your last), except what someone has changed since."""
    return await write(call, worker.undo_library_change, change_id)

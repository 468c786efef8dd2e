"""The functions that the tools call. Each takes the `Library` first, and a write its `Change` too."""

from .player.commands import run_lexicon_command, send_command
from .player.playback import audition, await_track_change, now_playing
from .reads.browsing import list_playlists, list_tags, read_playlist, read_track, search, summarise
from .reads.exporting import export
from .reads.selecting import build_set, find_similar
from .writes.file_tags import preview_file_tags, write_tags_to_file
from .writes.playlists import (
    add_tracks_to_playlist,
    create_playlist,
    create_smartlist,
    delete_playlist,
    remove_tracks_from_playlist,
)
from .writes.relinking import find_path_relinks, preview_relinks
from .writes.tags import bulk_apply_tags, create_tag, create_tag_category, set_custom_tags, update_tracks
from .writes.undoing import undo_library_change

__all__ = [
    "add_tracks_to_playlist",
    "audition",
    "await_track_change",
    "build_set",
    "bulk_apply_tags",
    "create_playlist",
    "create_smartlist",
    "create_tag",
    "create_tag_category",
    "delete_playlist",
    "export",
    "find_path_relinks",
    "find_similar",
    "list_playlists",
    "list_tags",
    "now_playing",
    "preview_file_tags",
    "preview_relinks",
    "read_playlist",
    "read_track",
    "remove_tracks_from_playlist",
    "run_lexicon_command",
    "search",
    "send_command",
    "set_custom_tags",
    "summarise",
    "undo_library_change",
    "update_tracks",
    "write_tags_to_file",
]

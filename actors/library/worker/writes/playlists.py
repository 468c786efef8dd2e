"""Creating, filling and deleting playlists."""

from collections.abc import Sequence
from itertools import groupby

from backline.actors.library.messages import PlaylistName
from backline.actors.library.model.names import Playlist, pick_playlist, trimmed
from backline.actors.library.sources.lexicon import Lexicon
from backline.actors.library.sources.source import NoSuchTrack
from backline.actors.runtime.messages import Json, Refusal

from ..library import Library, unknown_tracks
from .changes import Change, State, Subject
from .smartlists import checked_rule

PLAYLIST, SMARTLIST = "2", "3"


async def missing_of(lexicon: Lexicon, track_ids: Sequence[int]) -> list[int]:
    missing = []
    for track_id in track_ids:
        try:
            await lexicon.track(track_id)
        except NoSuchTrack:
            missing.append(track_id)
    return missing


class PlaylistNode(Subject):
    kind = "playlist"

    async def read(self) -> State:
        if self.ref["id"] is None or not (node := await self.lexicon.node(self.ref["id"])):
            return None
        self.ref["position"] = node.get("position")
        state = {"name": node["name"], "type": str(node["type"]), "parentId": node["parentId"]}
        if state["type"] == SMARTLIST:
            return state | {"smartlist": (await self.lexicon.smartlists()).get(node["id"])}
        return state | {"trackIds": node.get("trackIds") or []}

    async def write(self, current: State, wanted: State) -> State:
        api = self.lexicon.api
        if not wanted:
            await api.call("DELETE", "/playlists", {"ids": [self.ref["id"]]})
            return await self.read()
        had, to_have = set((current or {}).get("trackIds", ())), wanted.get("trackIds", [])
        if not current:
            body = {name: value for name, value in wanted.items() if name != "trackIds"}
            self.ref["id"] = (await api.call("POST", "/playlist", body))["id"]
            if self.ref.get("position") is not None:
                await api.call("PATCH", "/playlist", {"id": self.ref["id"], "position": self.ref["position"]})
        if removed := sorted(had - set(to_have)):
            await api.call("DELETE", "/playlist-tracks", {"id": self.ref["id"], "trackIds": removed})
        # There is no call that reorders, so each run of new tracks goes in at its own place.
        index = 0
        for is_there, group in groupby(to_have, had.__contains__):
            run = list(group)
            if not is_there:
                place = {} if index + len(run) == len(to_have) else {"index": index}
                await api.call("PATCH", "/playlist-tracks", {"id": self.ref["id"], "trackIds": run, **place})
            index += len(run)
        return await self.read()

    async def restorable(self, current: State, earlier: State) -> State:
        """Without tracks that have left the library since, and with each once, as Lexicon now insists."""
        if not earlier or "trackIds" not in earlier:
            return earlier
        had = set((current or {}).get("trackIds", ()))
        returning = dict.fromkeys(each for each in earlier["trackIds"] if each not in had)
        for each in await missing_of(self.lexicon, list(returning)):
            del returning[each]
        ids = [each for each in earlier["trackIds"] if each in had or returning.pop(each, False) is None]
        return earlier | {"trackIds": ids}

    def took(self, wanted: State, stored: State) -> bool:
        # Lexicon may respell a smartlist's rules.
        return stored == wanted or bool(wanted and stored and wanted["type"] == SMARTLIST)


async def create(
    library: Library, change: Change, name: str, parent: PlaylistName | None, body: Json
) -> Json:
    lexicon, name = library.lexicon, trimmed(name)
    root_id, playlists = (await lexicon.root())["id"], await lexicon.playlists()
    folder = None if parent in (None, root_id) else pick_playlist(parent, playlists)
    if folder and folder.kind != "folder":
        raise Refusal(f"{folder.path!r} is a {folder.kind}; a parent must be a folder.")
    subject = PlaylistNode(library, {"id": None})
    await change.make(subject, None, {"name": name, "parentId": folder.id if folder else root_id} | body)
    path = f"{folder.path}/{name}" if folder else name
    node = await lexicon.node(subject.ref["id"]) or {}
    reply = {
        "change_id": change.id,
        "id": subject.ref["id"],
        "path": path,
        "tracks": len(node.get("trackIds") or ()),
    }
    if twins := [each.id for each in playlists if each.path == path]:
        reply["note"] = f"Playlist {twins[0]} has the same path, and was left as it is."
    return reply


async def create_playlist(
    library: Library, change: Change, name: str, parent: PlaylistName | None, track_ids: Sequence[int]
) -> Json:
    body = {"type": PLAYLIST, "trackIds": list(dict.fromkeys(track_ids))}
    async with library.writing:
        await require_tracks(library, track_ids)
        return await create(library, change, name, parent, body)


async def create_smartlist(
    library: Library,
    change: Change,
    name: str,
    parent: PlaylistName | None,
    rules: Sequence[Json],
    match_all: bool,
) -> Json:
    lexicon = library.lexicon
    async with library.writing:
        taxonomy, playlists = await lexicon.taxonomy(), await lexicon.playlists()
        rules = [checked_rule(rule, taxonomy, playlists) for rule in rules]
        if not match_all and any(rule["or"] for rule in rules):
            raise Refusal("Rules can be linked by `or` only with match_all; without it, any rule is enough.")
        body = {"type": SMARTLIST, "smartlist": {"matchAll": match_all, "rules": rules}}
        return await create(library, change, name, parent, body)


async def require_tracks(library: Library, track_ids: Sequence[int]) -> None:
    if missing := await missing_of(library.lexicon, track_ids):
        raise unknown_tracks(missing)


async def opened(library: Library, name: PlaylistName, *kinds: str) -> tuple[Playlist, PlaylistNode, Json]:
    playlist = pick_playlist(name, await library.lexicon.playlists())
    if playlist.kind not in kinds:
        raise Refusal(f"{playlist.path!r} is a {playlist.kind}. This works only on a {' or a '.join(kinds)}.")
    subject = PlaylistNode(library, {"id": playlist.id})
    if not (state := await subject.read()):
        raise Refusal(f"{playlist.path!r} has just been deleted.")
    return playlist, subject, state


async def add_tracks_to_playlist(
    library: Library, change: Change, name: PlaylistName, track_ids: Sequence[int]
) -> Json:
    async with library.writing:
        await require_tracks(library, track_ids)
        playlist, subject, before = await opened(library, name, "playlist")
        asked, present = dict.fromkeys(track_ids), set(before["trackIds"])
        after = before["trackIds"] + [each for each in asked if each not in present]
        await change.make(subject, before, before | {"trackIds": after})
    return {
        "change_id": change.id,
        "path": playlist.path,
        "added": len(after) - len(before["trackIds"]),
        "already_present": [each for each in asked if each in present],
        "tracks": len(after),
    }


async def remove_tracks_from_playlist(
    library: Library, change: Change, name: PlaylistName, track_ids: Sequence[int], allow_empty: bool
) -> Json:
    async with library.writing:
        playlist, subject, before = await opened(library, name, "playlist")
        asked = set(track_ids)
        after = [each for each in before["trackIds"] if each not in asked]
        if before["trackIds"] and not after and not allow_empty:
            raise Refusal(
                f"That would empty {playlist.path!r}, so nothing was removed. allow_empty permits it."
            )
        await change.make(subject, before, before | {"trackIds": after})
    return {
        "change_id": change.id,
        "path": playlist.path,
        "removed": len(before["trackIds"]) - len(after),
        "not_present": sorted(asked - set(before["trackIds"])),
        "tracks": len(after),
    }


async def delete_playlist(library: Library, change: Change, name: PlaylistName, allow_playlist: bool) -> Json:
    async with library.writing:
        playlist, subject, before = await opened(library, name, "smartlist", "playlist")
        if playlist.kind == "playlist" and not allow_playlist:
            raise Refusal(
                f"{playlist.path!r} is a playlist of {len(before['trackIds'])} tracks, not a smartlist, so "
                "it was not deleted. allow_playlist permits it."
            )
        await change.make(subject, before, None)
    return {"change_id": change.id, "deleted": playlist.shown()}

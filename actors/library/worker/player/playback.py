"""Lexicon's player. It sends no events and confirms nothing, so we poll it for every effect."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from backline.actors.library.messages import PlayerId
from backline.actors.library.model.tracks import COMPACT
from backline.actors.library.sources.lexicon import Lexicon, as_track
from backline.actors.library.sources.lexicon_api import EFFECT_SECONDS, POLL_SECONDS, player_seconds
from backline.actors.library.sources.source import NoSuchTrack
from backline.actors.runtime.messages import Json, Refusal, StoppedFirst

from ..library import Library, unknown_tracks
from ..replies import shown

WATCH_SECONDS = 0.5
NO_PLAYER = {"track": None, "player_id": None, "note": "This library is a file. Only Lexicon has a player."}


async def read_player(lexicon: Lexicon) -> Json:
    state = await lexicon.api.call("GET", "/playing")
    # After an eject the time keeps its last value, so only `track` says whether anything is loaded.
    if not (loaded := state.get("track")):
        return {"track": None, "player_id": None}
    if "type" in loaded:
        if not set(loaded.get("tags") or ()) <= lexicon.known_tags.labels.keys():
            await lexicon.taxonomy()
        track, player_id = shown(as_track(loaded), COMPACT, lexicon.known_tags), loaded["id"]
    else:
        # The id is the streaming service's. Taken for the library's, it would name some other track.
        described = shown(loaded, ("artist", "title", "bpm", "key", "duration"), lexicon.known_tags)
        track, player_id = {"id": None, **described, "streaming": True}, f"stream:{loaded.get('id')}"
    seconds, duration = player_seconds(state), loaded.get("duration")
    return {
        "track": track,
        "player_id": player_id,
        "progress": round(state.get("progress") or 0, 3),
        "seconds": round(seconds, 2),
        "seconds_left": round(max(duration - seconds, 0), 1) if duration else None,
    }


async def await_player(
    lexicon: Lexicon, condition: Callable[[Json], bool], within: float, every: float = POLL_SECONDS
) -> tuple[bool, Json]:
    deadline = trio.current_time() + within
    while not condition(state := await read_player(lexicon)):
        if trio.current_time() >= deadline:
            return False, state
        await trio.sleep_until(min(trio.current_time() + every, deadline))
    return True, state


@asynccontextmanager
async def sounding(library: Library, epoch: int) -> AsyncIterator[None]:
    """Wraps whatever may start the player, so that a stop cancels it and then pauses the player."""
    with trio.CancelScope() as scope:
        library.player_starts.add(scope)
        library.daemon.notify(is_starting_player=True)
        try:
            await library.daemon.ask("allow_sound", epoch=epoch)
            yield
        finally:
            library.player_starts.discard(scope)
            library.daemon.notify(is_starting_player=bool(library.player_starts))
    if scope.cancelled_caught:
        raise StoppedFirst


async def now_playing(library: Library) -> Json:
    return await read_player(library.source) if isinstance(library.source, Lexicon) else NO_PLAYER


async def await_track_change(library: Library, since: PlayerId | None, seconds: float) -> Json:
    if not isinstance(lexicon := library.source, Lexicon):
        return {"changed": False} | NO_PLAYER
    if since is None:
        since = (await read_player(lexicon))["player_id"] or ""
    changed, state = await await_player(
        lexicon, lambda state: str(state["player_id"] or "") != str(since), seconds, WATCH_SECONDS
    )
    return {"changed": changed} | state


async def audition(library: Library, track_id: int, start: float, epoch: int) -> Json:
    lexicon = library.lexicon

    def is_loaded(state: Json) -> bool:
        if isinstance(state["player_id"], str):
            return bool(track["streaming"] and state["track"].get("title") == track.get("title"))
        return bool(state["player_id"] == track["id"])

    try:
        track = await lexicon.track(track_id)
    except NoSuchTrack:
        raise unknown_tracks([track_id]) from None
    if track.get("duration") and start >= track["duration"]:
        raise Refusal(f"The track is only {track['duration']:.0f} seconds long.")
    async with sounding(library, epoch):
        await lexicon.api.control("MusicPlayer_Load", id=track["id"])
        if not (await await_player(lexicon, is_loaded, EFFECT_SECONDS))[0]:
            raise Refusal("Lexicon did not load the track. Its file may be missing: see find_path_relinks.")
        await lexicon.api.control("MusicPlayer_Seek", seconds=start)
        await lexicon.api.control("MusicPlayer_Play")
        _, first = await await_player(
            lexicon, lambda now: -1 < now.get("seconds", 0) - start < 3, EFFECT_SECONDS
        )
        # There is no field for play or pause: only time moving on shows that it plays.
        moving, state = await await_player(
            lexicon, lambda now: now.get("seconds", 0) > first.get("seconds", 0), EFFECT_SECONDS
        )
    if not moving:
        raise Refusal(
            "Lexicon loaded the track, but its player is not moving. Check its audio output.", **state
        )
    return {"status": "playing"} | state

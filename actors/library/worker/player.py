"""Lexicon's player. It has no push and confirms nothing, so every effect is polled for."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from backline.actors.runtime.messages import Json, Refusal

from ..link import Sounding
from ..messages import Audition, AwaitTrackChange, ReadPlayer
from ..model.tracks import COMPACT
from ..sources.lexicon import Lexicon, as_track
from ..sources.lexicon_api import Closed
from ..sources.source import NoSuchTrack
from .library import Handlers, Library, unknown_tracks
from .showing import shown

serves = Handlers()

WATCH_SECONDS = 0.5
POLL_SECONDS = 0.05
EFFECT_SECONDS = 5.0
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
    seconds, duration = state.get("currentTime", state.get("seconds")) or 0, loaded.get("duration")
    return {
        "track": track,
        "player_id": player_id,
        "progress": round(state.get("progress") or 0, 3),
        "seconds": round(seconds, 2),
        "seconds_left": round(max(duration - seconds, 0), 1) if duration else None,
    }


async def control(lexicon: Lexicon, action: str, **parameters: object) -> None:
    await lexicon.api.call(
        "POST", "/control", {"action": action} | ({"parameters": parameters} if parameters else {})
    )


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
    """Around whatever may start the player, so that `stop` cuts it short and knows to pause."""
    with trio.CancelScope() as scope:
        library.starting_sound.add(scope)
        try:
            await library.daemon.ask(Sounding(epoch))
            yield
        finally:
            library.starting_sound.discard(scope)
    if scope.cancelled_caught:
        raise Refusal("stop came first, so Lexicon's player is paused.")


async def hush(library: Library) -> str | None:
    for scope in library.starting_sound:
        scope.cancel()
    if not isinstance(library.source, Lexicon):
        return None
    with trio.move_on_after(EFFECT_SECONDS):
        try:
            await control(library.source, "MusicPlayer_Pause")
            earlier = None
            while (state := await read_player(library.source)) != earlier:
                earlier = state
                await trio.sleep(POLL_SECONDS)
        except Closed:
            return None
        except Refusal as refusal:
            return f"Lexicon's player may still be playing. {refusal}"
        return None
    return "Lexicon's player did not pause."


@serves
async def now_playing(library: Library, request: ReadPlayer, client: str) -> Json:
    return await read_player(library.source) if isinstance(library.source, Lexicon) else NO_PLAYER


@serves
async def await_track_change(library: Library, request: AwaitTrackChange, client: str) -> Json:
    if not isinstance(lexicon := library.source, Lexicon):
        return {"changed": False} | NO_PLAYER
    if (since := request.since) is None:
        since = (await read_player(lexicon))["player_id"] or ""
    changed, state = await await_player(
        lexicon, lambda state: str(state["player_id"] or "") != str(since), request.seconds, WATCH_SECONDS
    )
    return {"changed": changed} | state


@serves
async def audition(library: Library, request: Audition, client: str) -> Json:
    lexicon, start = library.lexicon, request.from_seconds

    def is_loaded(state: Json) -> bool:
        if isinstance(state["player_id"], str):
            return bool(track["streaming"] and state["track"].get("title") == track.get("title"))
        return bool(state["player_id"] == track["id"])

    try:
        track = await lexicon.track(request.track_id)
    except NoSuchTrack:
        raise unknown_tracks([request.track_id]) from None
    if track.get("duration") and start >= track["duration"]:
        raise Refusal(f"The track is only {track['duration']:.0f} seconds long.")
    async with sounding(library, request.epoch):
        await control(lexicon, "MusicPlayer_Load", id=track["id"])
        if not (await await_player(lexicon, is_loaded, EFFECT_SECONDS))[0]:
            raise Refusal("Lexicon did not load the track. Its file may be missing: see find_path_relinks.")
        await control(lexicon, "MusicPlayer_Seek", seconds=start)
        await control(lexicon, "MusicPlayer_Play")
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

"""Hearing and recording the rig."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from backline.actors.ear.messages import (
    LONGEST_LISTEN_SECONDS,
    Listen,
    StartRecording,
    StopRecording,
)
from backline.actors.runtime.messages import Json, Refusal
from backline.daemon.mcp.toolset import Call, Reply, Toolset

from .arguments import ANYONE, GivenPath, Name

toolset = Toolset("core")

# Endings that promise another format than the one that would be written.
MEDIA_ENDINGS = {".wav", ".mid", ".midi", ".mp3", ".flac", ".ogg", ".opus", ".m4a", ".aac", ".aif", ".aiff"}


def with_ending(given: str | None, *endings: str) -> str | None:
    """The first of `endings` is added to a name that has none of them."""
    if given is None or (ending := Path(given).suffix.lower()) in endings:
        return given
    if ending in MEDIA_ENDINGS or given.endswith("/"):
        raise Refusal(f"Give the path of a file that ends in {endings[0]}.")
    return given + endings[0]


@toolset.tool("reads")
async def listen(
    call: Call,
    source: Name = "page",
    bars: Annotated[int, Field(ge=1, le=64)] | None = None,
    seconds: Annotated[float, Field(ge=0.5, le=LONGEST_LISTEN_SECONDS)] | None = None,
    picture: bool = True,
) -> Reply:
    """Hears `source` (page, supercollider, or input:NAME from config.toml) for whole `bars` from the next
    bar line (default 2) or for `seconds`, and measures it. Levels are dB below full scale, null for silence;
    `bands_db` is by Hz. `width` is 0 for mono, 0.5 for unrelated sides; `balance` is -1 left to 1 right. For
    the page (before its volume): `limiting`, `tracks` (before shared reverb, delay and ducking), and
    `silent_tracks`, which have events but no sound. `gaps` are dropouts. A spectrogram follows."""
    if bars and seconds:
        raise Refusal("Give either bars or seconds.")
    heard = await call.ask("ear", Listen(source, bars, seconds, picture))
    return Reply(heard.measures, png=heard.png)


@toolset.tool("changes", callers=ANYONE)
async def record(
    call: Call,
    action: Literal["start", "stop"],
    source: Name | None = None,
    bars: Annotated[int, Field(ge=1, le=100_000)] | None = None,
    path: GivenPath | None = None,
    overwrite: bool = False,
) -> Json:
    """Records one of listen's sources (default page, voice included) to a WAV, for hours if need be; several
    sources can run at once. start returns at once. With `bars` it runs from the next bar line, ends by itself
    and says so in news. Otherwise it runs, also through the stop tool, until action stop (all sources, unless
    one is named), for `path`, `seconds` and any `gaps`. A relative `path` is in the exports folder."""
    if action == "stop":
        if bars or path:
            raise Refusal("bars and path are for action start. Whatever is being recorded goes on.")
        return await call.ask("ear", StopRecording(source))
    source = source or "page"
    name = re.sub(r"\W+", "-", source)[:40]
    default = f"{datetime.now():%Y-%m-%d-%H%M%S}-{name}.wav"
    with call.claim_output(with_ending(path, ".wav"), default, overwrite) as claim:
        return await call.ask("ear", StartRecording(source, claim, bars))

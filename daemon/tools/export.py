"""A version of the music as files."""

import math
from typing import Annotated, Literal

from pydantic import Field

from backline.actors.export.messages import Export, Format
from backline.actors.piece.messages import GetVersion
from backline.actors.piece.tempo_text import beats_per_bar
from backline.actors.runtime.jobs import report_progress
from backline.actors.runtime.messages import Json, Refusal
from backline.daemon.mcp.toolset import Call, Toolset

from .arguments import ANYONE, GivenPath, Id
from .listen import with_ending

toolset = Toolset("strudel")

ENDINGS = {"wav": (".wav",), "midi": (".mid", ".midi"), "code": (".strudel", ".str", ".js", ".mjs", ".txt")}


@toolset.tool("changes", callers=ANYONE)
async def export_music(
    call: Call,
    format: Format,
    bars: Annotated[int, Field(ge=1, le=100_000)] = 8,
    from_bar: Annotated[int, Field(ge=0, le=1_000_000)] = 0,
    version: Id | None = None,
    path: GivenPath | None = None,
    overwrite: bool = False,
    tail_seconds: Annotated[float, Field(ge=0, le=60)] = 0,
    sample_rate: Literal[44100, 48000, 96000] = 48000,
) -> Json:
    """Writes a version (default: the current one) to `paths`, offline, while the music plays on. wav is the
    mix, exactly `bars` long unless `tail_seconds` lets it ring out; stems is a folder with a WAV for each
    track, before the limiter; midi has a track each, drums on channel 10; code is the text. Tracks that sound
    outside the page are named in `only_record_catches`. A relative `path` is in the exports folder."""
    found = await call.ask("piece", GetVersion(version))
    if not found:
        raise Refusal("There is no music to export yet. set_code makes some.")
    if endings := ENDINGS.get(format):
        path, default = with_ending(path, *endings), f"version-{found.id}{endings[0]}"
    else:
        default = f"version-{found.id}-stems"
    with call.claim_output(path, default, overwrite, folder=format == "stems") as claim:
        beats = beats_per_bar(found.code)
        export = Export(format, found.code, claim, from_bar, bars, beats, tail_seconds, sample_rate)
        report_progress(0, "waiting its turn")
        # The exports ahead of this one may take any time, and the exporter has its own limits.
        return {"version": found.id} | await call.ask("export", export, math.inf)

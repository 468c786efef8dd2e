"""A version of the music as files."""

from typing import Annotated, Literal

from pydantic import Field

from backline.actors.ear.messages import CancelExport, Export, Format
from backline.actors.piece.messages import GetVersion
from backline.actors.piece.tempo_text import beats_per_bar
from backline.actors.runtime.messages import Json, Refusal
from backline.daemon.mcp.toolset import Call, Toolset

from .arguments import GivenPath
from .listen import with_ending

toolset = Toolset("strudel")

ENDINGS = {"wav": (".wav",), "midi": (".mid", ".midi"), "code": (".strudel", ".str", ".js", ".mjs", ".txt")}


@toolset.tool("changes", callers=("model", "cli", "page"))
async def export_music(
    call: Call,
    format: Format,
    bars: Annotated[int, Field(ge=1, le=100_000)] = 8,
    from_bar: Annotated[int, Field(ge=0, le=1_000_000)] = 0,
    version: Annotated[int, Field(ge=0, lt=1 << 53)] | None = None,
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
    name = f"version-{found.id}"
    if endings := ENDINGS.get(format):
        target = call.output_path(with_ending(path, *endings), name + endings[0], overwrite)
    else:
        with call.claim_output(path, f"{name}-stems", overwrite, folder=True) as claim:
            target = claim.path
    beats = beats_per_bar(found.code)
    export = Export(format, found.code, target, from_bar, bars, beats, tail_seconds, sample_rate)
    try:
        return {"version": found.id} | await call.ask("export", export)
    finally:
        call.rig.supervisor.ref("export").tell(CancelExport(export))  # if the call was cancelled

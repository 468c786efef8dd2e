"""Live coding: changing the music, and its history."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from backline.actors.piece.messages import (
    Change,
    CheckCode,
    Edit,
    Edits,
    Favorite,
    Gesture,
    GetState,
    GetVersion,
    ListHistory,
    NewCode,
    NewTempo,
    Origin,
    Restore,
    Timing,
)
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.paging import REPLY_CHARACTERS, page_of_text
from backline.daemon.mcp.clients import Kind
from backline.daemon.mcp.toolset import Call, Reply, Toolset

from .arguments import ANYONE, Id, Name, Offset

toolset = Toolset(
    "strudel",
    instructions="Strudel: set_code plays a piece and edit_code changes it; code that fails changes nothing. "
    'One cycle is one bar, so setcpm(130/4) is 130 BPM. Give each track a label (kick: s("bd*4")). '
    "get_strudel_reference and get_available_sounds say what exists. The person can edit in the page too.",
)

ORIGINS: dict[Kind, Origin] = {"model": "client", "cli": "command", "page": "hand"}

At = Literal["now", "bar", "phrase"]
Bars = Annotated[float, Field(ge=0, le=256)]
PhraseBars = Annotated[int, Field(ge=1, le=256)]


def timing(at: At, phrase_bars: int = 4, glide_bars: float = 0, fade_bars: float = 0) -> Timing:
    return Timing({"now": 0, "bar": 1, "phrase": phrase_bars}[at], 0, glide_bars, fade_bars)


async def change(call: Call, what: NewCode | Edits | Restore | NewTempo, when: Timing, **more: Any) -> Json:
    message = Change(what, ORIGINS[call.client.kind], call.client.id, when, **more, epoch=call.epoch)
    return (await call.ask("piece", message)).as_json()


@toolset.tool("changes", callers=ANYONE)
async def set_code(
    call: Call,
    code: str,
    label: Name | None = None,
    at: At = "now",
    phrase_bars: PhraseBars = 4,
    glide_bars: Bars = 0,
    fade_bars: Bars = 0,
    answering: Id | None = None,
    base: Id | None = None,
) -> Json:
    """Replaces the music with this Strudel code, opening the page if needed. The code is checked first: if
    it fails, the old music and tempo stay. It is the whole piece, so without setcpm(BPM/4) it plays at 120
    BPM. It takes over `at` now, the next bar, or the next multiple of `phrase_bars`; the latest waiting
    change wins. `fade_bars` crossfades, `glide_bars` ramps to the new tempo, and `answering` is a request's
    id. `status` is playing, playing_with_problems (read `problems`), scheduled or needs_click."""
    when = timing(at, phrase_bars, glide_bars, fade_bars)
    return await change(call, NewCode(code), when, label=label, base=base, answering=answering)


@toolset.tool("changes", callers=ANYONE)
async def edit_code(
    call: Call,
    edits: Annotated[list[Edit], Field(min_length=1, max_length=500)],
    base: Id | None = None,
    label: Name | None = None,
    at: At = "now",
    phrase_bars: PhraseBars = 4,
    glide_bars: Bars = 0,
    fade_bars: Bars = 0,
    answering: Id | None = None,
) -> Json:
    """Makes exact replacements in the current code (the waiting change, if there is one), all or none, and
    plays the result as set_code does. Give the version that you read as `base`: the edit is refused if
    someone has changed the music since."""
    when = timing(at, phrase_bars, glide_bars, fade_bars)
    return await change(call, Edits(tuple(edits)), when, label=label, base=base, answering=answering)


@toolset.tool("changes", callers=("page",))
async def adjust_code(
    call: Call, code: str, label: str, base: Id | None = None, playing_code: str | None = None
) -> Json:
    """Plays what a control of the page has made of the code."""
    return await change(call, Gesture(code, playing_code), Timing(), label=label, base=base)


@toolset.tool("changes", callers=ANYONE)
async def restore_version(
    call: Call,
    id: Id,
    at: At = "now",
    phrase_bars: PhraseBars = 4,
    fade_bars: Bars = 0,
    answering: Id | None = None,
) -> Json:
    """Plays a past version again, as a new version."""
    return await change(call, Restore(id), timing(at, phrase_bars, fade_bars=fade_bars), answering=answering)


@toolset.tool("changes", callers=ANYONE)
async def set_tempo(
    call: Call,
    bpm: Annotated[float, Field(gt=0, le=2000)] | None = None,
    cps: Annotated[float, Field(gt=0, le=50)] | None = None,
    glide_bars: Bars = 0,
    at: At = "now",
    phrase_bars: PhraseBars = 4,
    beats_per_bar: Annotated[float, Field(ge=1, le=64)] | None = None,
) -> Json:
    """Changes the tempo by rewriting it in the code, as a new version. Give `bpm` or `cps` (bars a second);
    `glide_bars` ramps to it. `beats_per_bar` is kept in the code as the comment `// 3 beats per bar`.
    Stopped music stays stopped, and a waiting change keeps its bar."""
    if (bpm and cps) or not (bpm or cps or beats_per_bar):
        raise Refusal("Give either bpm or cps. The tempo is unchanged.")
    return await change(call, NewTempo(bpm, cps, beats_per_bar), timing(at, phrase_bars, glide_bars))


@toolset.tool("changes", idempotent=True)
async def stop_music(call: Call) -> Json:
    """Stops the Strudel piece, a waiting change, and the MIDI and SuperCollider notes that the piece plays.
    stop silences everything else as well."""
    doubt = await call.rig.supervisor.stop(call.client.kind != "model", only=("piece", "page", "transport"))
    return {"stopped": not doubt} | ({"unconfirmed": doubt} if doubt else {})


@toolset.tool("reads", callers=ANYONE)
async def get_code(call: Call, version: Id | None = None, offset: Offset = 0) -> Reply:
    """The code that edits start from, with the person's evaluated edits: the waiting change, or else what
    plays or played last; or that of a past `version`. Long code is paged: pass `next_offset` as `offset`."""
    found, state = await call.ask("piece", GetVersion(version)), await call.ask("piece", GetState())
    if not found:
        return Reply({"version": None, "playing": False})
    data = {
        "version": found.id,
        "playing": state.playing and state.version == found.id,
        "origin": found.origin,
    }
    page = page_of_text(
        found.code, offset, room=len(found.code) if call.client.kind == "page" else REPLY_CHARACTERS
    )
    more = {"label": found.label, "waiting": state.waiting}
    return Reply(data | {key: value for key, value in more.items() if value} | page.more, page.content)


@toolset.tool("reads")
async def check_code(call: Call, code: str, bars: Annotated[int, Field(ge=0, le=64)] = 4) -> Reply:
    """Gives set_code's verdict without playing (it does need the page): `problems`, `tracks`, `bpm`, and the
    events of the first `bars` as a grid, with a line a bar for each track and ~ for an empty step."""
    checked = await call.ask("piece", CheckCode(code, bars))
    data = {
        key: value for key, value in vars(checked).items() if key != "grid" and (value or key != "stand_ins")
    }
    return Reply(data, checked.grid)


def moment(text: str | None, name: str, *, end_of_day: bool = False) -> float | None:
    if text is None:
        return None
    try:
        parsed = datetime.fromisoformat(text.strip())
        is_date = len(text.strip()) <= len("2027-01-02")
        return (parsed + timedelta(days=end_of_day and is_date)).timestamp()
    except (ValueError, OverflowError):
        today = datetime.now().strftime("%A %Y-%m-%d")
        raise Refusal(
            f"{name} must be like 2027-01-02 or 2027-01-02T21:30, in local time. Today is {today}."
        ) from None


@toolset.tool("reads", callers=ANYONE)
async def list_history(
    call: Call,
    limit: Annotated[int, Field(ge=1, le=500)] = 20,
    offset: Id = 0,
    filter: Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")] | None = None,
    favorites: bool = False,
    since: str | None = None,
    until: str | None = None,
    sort: Literal["newest", "played"] = "newest",
) -> Json:
    """Past `versions`, newest first or longest played, and what each `changed`. `filter` is text in the
    code, label or favourite name, in any case. `since` and `until` are local ISO dates or times; a date
    includes that whole day."""
    span = moment(since, "since"), moment(until, "until", end_of_day=True)
    return await call.ask("piece", ListHistory(limit, offset, filter, favorites, *span, sort))


@toolset.tool("changes", idempotent=True, callers=ANYONE)
async def favorite_version(call: Call, id: Id, name: Name) -> Json:
    """Marks a version as a favourite under a name. An empty name takes the mark off."""
    await call.ask("piece", Favorite(id, name))
    return {"id": id, "favorite": name.strip() or None}

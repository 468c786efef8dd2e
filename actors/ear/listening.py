"""One `listen`: which stretch to hear, and what to say about it."""

import math
import time

import trio

from backline.actors.formats.levels import decibels, reduction_db
from backline.actors.formats.tempo_map import TempoMap
from backline.actors.outputs.registry import Outputs
from backline.actors.page.protocol import CaptureReport, Moment
from backline.actors.runtime.actor import Context
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.ref import Ref
from backline.actors.runtime.worker import Worker
from backline.actors.transport.messages import GetClock

from .messages import LONGEST_LISTEN_SECONDS, Listen, ListenResult
from .sources.capture import Capture
from .sources.page import PageCapture

# A source must be told when to begin at least this long beforehand.
LEAD_SECONDS = 0.3
USUAL_BARS, USUAL_SECONDS = 2, 3.0
# Loudness cannot be measured on less than 0.4 s.
SHORTEST_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 5.0
MOST_TRACKS = 120


def next_line(tempo: TempoMap, now: float) -> Moment:
    bar = max(math.ceil(tempo.bar_at(now + LEAD_SECONDS)), 0)
    return Moment(tempo.time_at(bar), bar)


def stretch(wanted: Listen, tempo: TempoMap | None, now: float) -> tuple[Moment, Moment]:
    soonest = now + LEAD_SECONDS
    if wanted.seconds or not tempo:
        # With no piece playing, a bar counts as 2 s, which is Strudel's default.
        seconds = wanted.seconds or (2.0 * wanted.bars if wanted.bars else USUAL_SECONDS)
        return Moment(soonest), Moment(soonest + min(seconds, LONGEST_LISTEN_SECONDS))
    begin = next_line(tempo, now)
    if begin.at > now + LONGEST_WAIT_SECONDS:  # the next line is too far off, so count whole bars from now
        begin = Moment(soonest, tempo.bar_at(soonest))
    first = begin.bar or 0
    fitting = math.floor(tempo.bar_at(begin.at + LONGEST_LISTEN_SECONDS) - first + 1e-6)
    usual = max(USUAL_BARS, math.ceil(SHORTEST_SECONDS * tempo.cps_at(begin.at)))
    bars = wanted.bars or max(min(usual, fitting), 1)
    if bars > fitting:
        raise Refusal(
            f"listen hears at most {LONGEST_LISTEN_SECONDS} s, which is {fitting} bars at this tempo. "
            "Ask for fewer, or for seconds."
        )
    return begin, Moment(tempo.time_at(first + bars), first + bars)


def bar_lines(tempo: TempoMap, began_at: float, seconds: float) -> list[tuple[float, int]]:
    """Each line's time in the file, and its bar. Both ends are moved back a little, against rounding."""
    first, last = (math.ceil(tempo.bar_at(at - 0.005)) for at in (began_at, began_at + seconds))
    return [(max(tempo.time_at(bar) - began_at, 0), bar) for bar in range(max(first, 0), last)]


def page_measures(report: CaptureReport, outputs: Outputs) -> Json:
    frames = max(report.output.frames, 1)
    counts = {each.name: each for each in report.counts}
    levels = {each.name: each for each in report.tracks}
    titles = {each.method: each.title for each in outputs}
    tracks, silent = [], []
    for name in counts | levels:
        count, level = counts.get(name), levels.get(name)
        track: Json = {"name": name[:80]} | ({"events": count.events} if count else {})
        peak_db = level and decibels(level.peak**2)
        if count and count.output and peak_db is None:
            track["plays_on"] = titles.get(count.output) or count.output
        else:
            track |= {"rms_db": level and decibels(level.squares / (2 * frames)), "peak_db": peak_db}
            if count and count.events and peak_db is None and not count.may_be_wet:
                silent.append(track["name"])
        # A silent meter with no track of its name is left over from the version before.
        if count or peak_db is not None or not counts:
            tracks.append(track)
    measures: Json = {
        "limiting": {
            "max_db": reduction_db(report.output.lowest_gain),
            "percent_of_time": round(100 * report.output.limited_frames / frames, 1),
        },
        "tracks": tracks[:MOST_TRACKS],
        "silent_tracks": silent[:MOST_TRACKS],
    }
    if len(tracks) > MOST_TRACKS:
        measures["tracks_left_out"] = len(tracks) - MOST_TRACKS
    if len(report.versions) > 1:
        del measures["silent_tracks"]
        return measures | {
            "note": f"The music changed meanwhile: versions {list(report.versions)} were heard."
        }
    return measures | ({"version": report.versions[0]} if report.versions else {})


async def listen(
    context: Context, transport: Ref, outputs: Outputs, capture: Capture, wanted: Listen
) -> ListenResult:
    # Started first, so that it has imported numpy by the time there is something to measure.
    async with await Worker.open(context, "backline.actors.ear.analysis", subject="the analysis") as analyst:
        try:
            await capture.open()
            before = await transport.ask(GetClock())
            tempo = before.tempo
            begin, end = stretch(wanted, tempo, time.monotonic())
            if tempo and isinstance(capture, PageCapture):
                first, last = (tempo.bar_at(at.at) if at.bar is None else at.bar for at in (begin, end))
                capture.bars = first, last
            await capture.begin(begin)
            await capture.end(end)
            result, after = capture.result, await transport.ask(GetClock())
            if result.interrupted or not result.seconds:
                raise Refusal(f"Listening was cut short. {result.interrupted or 'No sound arrived.'}")
            lines = bar_lines(tempo, result.began_at, result.seconds) if tempo else []
            title = wanted.source + (f", {tempo.bpm_at(begin.at):.4g} BPM" if tempo else "")
            answer = await analyst.ask(
                "analyse", path=capture.path, bar_lines=lines, title=title if wanted.picture else None
            )
            await capture.settle()
        finally:
            with trio.CancelScope(shield=True):
                await capture.close()
    measures: Json = {"source": wanted.source, "seconds": round(result.seconds, 3)}
    if begin.bar is not None and end.bar is not None:
        measures |= {"from_bar": round(begin.bar, 3), "bars": round(end.bar - begin.bar)}
    measures |= answer["measures"] | ({"gaps": result.gaps} if result.gaps else {})
    if isinstance(capture, PageCapture) and capture.report:
        measures |= page_measures(capture.report, outputs)
    if tempo and not (after.tempo and after.generation == before.generation):
        measures.pop("silent_tracks", None)
        measures["note"] = "The music was stopped meanwhile."
    elif wanted.bars and not tempo:
        measures["note"] = "No piece plays, so there were no bars to count."
    return ListenResult(measures, answer["png"])

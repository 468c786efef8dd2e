"""Finding a set with as little effort as it takes, or else the constraint that stands in its way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from backline.actors.runtime.messages import Refusal

from ..model.table import LARGEST_LIBRARY, Array, Mask
from .pool import Brief
from .search import Effort, Search

EFFORTS = (Effort(3000, 40, 12_000), Effort(12_000, 400, 80_000), Effort(LARGEST_LIBRARY, 4000, 300_000))
PLENTY = 20_000
ADVICE = {
    "length": "no run of these tracks lands on that length (raise length_tolerance, or change minutes)",
    "energy": "the energy arc cannot be followed (change it, or raise energy_tolerance)",
    "tempo": "the tempos are too far apart (raise tempo_tolerance, or set ratios)",
    "key": 'the keys do not connect (set key_match to "diagonals" or "any")',
    "artist": "one artist would have to play twice running (widen the filter)",
    "start": "nothing long enough follows from that start (start elsewhere)",
    "filter": "too few tracks pass the filter (widen it)",
}


def find_set(brief: Brief, unfiltered: Mask) -> Array:
    """The set's rows, in order. `unfiltered` is what would be allowed without the filter."""
    require_enough(brief, unfiltered)
    for effort in EFFORTS:
        search = Search(brief, effort)
        if (rows := search.run()) is not None:
            return rows
        if search.exhaustive:
            break
    blockers = [name for name, eased in easings(brief, unfiltered) if is_easily_met(eased)]
    verdict = "No set exists" if search.exhaustive else "No set was found"
    reasons = "; or ".join(ADVICE[name] for name in blockers)
    table = brief.table
    raise Refusal(
        f"{verdict}: {reasons or 'easing any one of key, tempo, energy and filter is not enough'}.",
        blocked_by=blockers or ["key", "tempo", *(["energy"] if brief.shape.energy else [])],
        candidates=int(brief.allowed.sum()),
        longest_run={
            "count": len(search.furthest),
            "minutes": round(float(table["duration"][search.furthest].sum()) / 60, 1),
        },
    )


def require_enough(brief: Brief, unfiltered: Mask) -> None:
    table, shape = brief.table, brief.shape
    rows = np.flatnonzero(brief.allowed | brief.openers)
    seconds = (shape.minutes or 0) * 60 * (1 - shape.length_tolerance / 100)
    distinct, which = np.unique(table["recording"][rows[:PLENTY]], return_inverse=True)
    longest = np.zeros(len(distinct))
    np.maximum.at(longest, which, table["duration"][rows[:PLENTY]])
    recordings, available = len(distinct), longest.sum()
    if len(rows) <= PLENTY and (recordings < (shape.count or 1) or available < seconds):
        filtered = bool((unfiltered & ~brief.allowed).any())
        raise Refusal(
            f"No set exists: only {recordings} recordings, {available / 60:.0f} minutes in all, "
            f"{'pass the filter and ' if filtered else ''}have a tempo, a key and a track's usual length. "
            'Ask for less, widen the filter, or set key_match to "any".',
            blocked_by=["filter" if filtered else "library"],
        )
    if not brief.openers.any():
        raise Refusal("No set exists: no track that may play is in start_key.", blocked_by=["start"])


def easings(brief: Brief, unfiltered: Mask) -> Iterator[tuple[str, Brief]]:
    shape, rules = brief.shape, brief.rules
    if shape.minutes:
        # Half a track either way, which always takes in some sum of lengths.
        half_a_track = np.median(brief.table["duration"][brief.allowed | brief.openers]) / 2
        percent = max(half_a_track / (shape.minutes * 60) * 100, shape.length_tolerance)
        yield "length", replace(brief, shape=replace(shape, length_tolerance=float(percent)))
    if shape.energy:
        yield "energy", replace(brief, shape=replace(shape, energy=()))
    yield "tempo", replace(brief, rules=replace(rules, tempo_tolerance=200))
    if rules.keys != "any":
        yield "key", replace(brief, rules=replace(rules, keys="any"))
    yield "artist", replace(brief, artists_apart=False)
    free_start = bool((brief.openers == brief.allowed).all())
    if not free_start and brief.allowed.any():
        yield "start", replace(brief, openers=brief.allowed, opener_is_given=False)
    if (unfiltered & ~brief.allowed).any():
        yield (
            "filter",
            replace(brief, allowed=unfiltered, openers=unfiltered if free_start else brief.openers),
        )


def is_easily_met(brief: Brief) -> bool:
    return any(Search(brief, effort).run() is not None for effort in EFFORTS[:2])

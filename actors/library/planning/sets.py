"""Searching for a set with rising effort. If there is none, finding the constraint that blocks it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from backline.actors.runtime.messages import Refusal

from ..model.table import LARGEST_LIBRARY, Array, Mask
from .pool import Brief
from .search import BeamSearch, Effort

EFFORTS = (Effort(3000, 40, 12_000), Effort(12_000, 400, 80_000), Effort(LARGEST_LIBRARY, 4000, 300_000))
PLENTY = 20_000
ADVICE = {
    "count": "that many tracks do not come to that many minutes (give only one of the two)",
    "library": "the library has too few analysed tracks for it (ask for less)",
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
        search = BeamSearch(brief, effort)
        if (rows := search.run()) is not None:
            return rows
        if search.exhaustive:
            break
    blockers, together = blockers_of(brief, unfiltered)
    verdict = "No set exists" if search.exhaustive else "No set was found"
    reasons = ("; and " if together else "; or ").join(ADVICE[name] for name in blockers)
    table = brief.table
    raise Refusal(
        f"{verdict}: {reasons}.",
        blocked_by=blockers,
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


def blockers_of(brief: Brief, unfiltered: Mask) -> tuple[list[str], bool]:
    """Each constraint that blocks a set by itself; failing that, the few that do so together."""

    def is_met_without(names: Collection[str]) -> bool:
        easier = eased(brief, names, unfiltered)
        return any(BeamSearch(easier, effort).run() is not None for effort in EFFORTS[:2])

    shape = brief.shape
    in_force = {
        "count": shape.minutes and shape.count,
        "length": shape.minutes,
        "energy": shape.energy,
        "tempo": True,
        "key": brief.rules.keys != "any",
        "artist": True,
        "start": brief.allowed.any() and (brief.openers != brief.allowed).any(),
        "filter": (unfiltered & ~brief.allowed).any(),
    }
    names = [name for name, holds in in_force.items() if holds]
    if alone := [name for name in names if is_met_without([name])]:
        return alone, False
    if not is_met_without(names):
        return ["library"], False
    for name in reversed(names.copy()):
        if is_met_without(set(names) - {name}):
            names.remove(name)
    return names, True


def eased(brief: Brief, names: Collection[str], unfiltered: Mask) -> Brief:
    shape, rules = brief.shape, brief.rules
    if "count" in names:
        shape = replace(shape, count=None)
    if "length" in names and shape.minutes:
        # Half a track either way, which always takes in some sum of lengths.
        half_a_track = np.median(brief.table["duration"][brief.allowed | brief.openers]) / 2
        percent = max(half_a_track / (shape.minutes * 60) * 100, shape.length_tolerance)
        shape = replace(shape, length_tolerance=float(percent))
    if "energy" in names:
        shape = replace(shape, energy=())
    if "tempo" in names:
        rules = replace(rules, tempo_tolerance=200)
    if "key" in names:
        rules = replace(rules, keys="any")
    allowed = unfiltered | brief.allowed if "filter" in names else brief.allowed
    if "start" in names or (brief.openers == brief.allowed).all():
        brief = replace(brief, openers=allowed, opener_is_given=False)
    return replace(brief, shape=shape, rules=rules, allowed=allowed, artists_apart="artist" not in names)

"""What mixes out of one track into another."""

import numpy as np

from backline.actors.runtime.messages import Json

from ..messages import KeyRule, MixRules
from ..model.keys import NO_KEY, relation
from ..model.table import Array, Mask, Table

# The next track's tempo over this one's: its name, and its rank below a straight match.
RATIOS = {1.0: ("straight", 0), 0.5: ("half", 1), 2.0: ("double", 1), 1.5: ("3:2", 2), 2 / 3: ("2:3", 2)}
# In the same units as a tempo difference in percent.
KEY_DISTANCES = {"same": 0, "+1": 1.5, "-1": 1.5, "relative": 1.5, "diagonal": 3, "unknown": 6, "clash": 8}
ALLOWED = {
    "strict": ("same", "+1", "-1", "relative"),
    "diagonals": ("same", "+1", "-1", "relative", "diagonal"),
    "any": tuple(KEY_DISTANCES),
}
# NO_KEY is -1, so it comes last, where that index finds its row and column.
KEYS = (*range(24), NO_KEY)
RELATIONS = np.array([[relation(first, second) for second in KEYS] for first in KEYS])
KEY_DISTANCE = np.vectorize(KEY_DISTANCES.__getitem__, otypes=[float])(RELATIONS)
ROUNDING = 1e-9


def keys_allowed(rule: KeyRule) -> Mask:
    return np.isin(RELATIONS, ALLOWED[rule])


def ratios_of(rules: MixRules) -> list[float]:
    return list(RATIOS) if rules.ratios else [1.0]


def percent_off(bpm: float | Array, next_bpm: Array, ratio: float | Array) -> Array:
    return (next_bpm / (bpm * ratio) - 1) * 100


def similar_rows(table: Table, row: int, candidates: Mask, rules: MixRules) -> Array:
    """Best first. Every straight match comes before any half or double, and those before 3:2."""
    key, bpm = table["wheel"][row], table["bpm"][row]
    candidates = candidates & (table["bpm"] > 0) & (table["recording"] != table["recording"][row])
    rows = np.flatnonzero(candidates & keys_allowed(rules.keys)[key][table["wheel"]])
    tempos, distance = table["bpm"][rows], np.full(len(rows), np.inf)
    for ratio in ratios_of(rules):
        off = np.abs(percent_off(bpm, tempos, ratio))
        fits = off <= rules.tempo_tolerance + ROUNDING
        distance = np.minimum(distance, np.where(fits, off + 1000 * RATIOS[ratio][1], np.inf))
    rows, distance = rows[np.isfinite(distance)], distance[np.isfinite(distance)]
    return np.asarray(rows[np.argsort(distance + KEY_DISTANCE[key][table["wheel"][rows]], kind="stable")])


def transition(table: Table, row: int, next_row: int, rules: MixRules) -> Json:
    bpm, next_bpm = table["bpm"][row], table["bpm"][next_row]
    offs = {ratio: float(percent_off(bpm, next_bpm, ratio)) for ratio in ratios_of(rules)}
    ratio = next(ratio for ratio, off in offs.items() if abs(off) <= rules.tempo_tolerance + 2 * ROUNDING)
    off = f"{round(offs[ratio], 1) + 0.0:+.1f}%"
    return {
        "key": relation(int(table["wheel"][row]), int(table["wheel"][next_row])),
        "tempo": off if ratio == 1 else f"{RATIOS[ratio][0]} {off}",
    }

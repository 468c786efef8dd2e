"""Levels as replies give them."""

import math

# Below the last bit of a 16-bit file.
SILENT_DB = -96.0


def decibels(power: float) -> float | None:
    """Of a squared amplitude, against full scale. Silence is None."""
    return round(10 * math.log10(power), 2) + 0.0 if power > 10 ** (SILENT_DB / 10) else None


def reduction_db(gain: float) -> float:
    return 0.0 - (decibels(gain**2) or 0.0) if gain**2 > 10 ** (SILENT_DB / 10) else -SILENT_DB

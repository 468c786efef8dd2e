"""The tracks that a search draws from. They are sorted by key and tempo, so matches lie in a few ranges."""

from dataclasses import dataclass

import numpy as np

from ..messages import MixRules, Shape
from ..model.table import Array, Mask, Table
from ..model.tracks import credits_of
from .mixing import KEYS, ROUNDING, keys_allowed, ratios_of

CREDITS_COMPARED = 4
# Tracks are sorted by one number: the key times this, plus the logarithm of the tempo.
KEY_STRETCH = 100.0


@dataclass(frozen=True)
class Brief:
    """One request for a set. The masks and `leaning` run over the whole table."""

    table: Table
    allowed: Mask
    openers: Mask
    leaning: Array  # from 0 to 1: how much of `prefer` a track meets
    shape: Shape
    rules: MixRules
    seed: int
    opener_is_given: bool = False  # a given first track need not fit the filter or the arc
    artists_apart: bool = True
    flavour: Array | None = None  # which of several preferences a track meets, from 1; 0 for none


def rank_in_group(groups: Array) -> Array:
    """0 for the first of each value, 1 for the second, and so on."""
    order = np.argsort(groups, kind="stable")
    ordered, places = groups[order], np.arange(len(groups))
    firsts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=-1) != 0, places, 0))
    ranks = np.empty_like(places)
    ranks[order] = places - firsts
    return ranks


def spread(brief: Brief, rows: Array, size: int, random: np.random.Generator) -> Array:
    """A sample of `size` rows that covers all keys, tempos and energies evenly, preferred tracks first."""
    if len(rows) <= size:
        return rows
    table = brief.table
    rows = rows[random.permutation(len(rows))]
    # Small integers, which numpy sorts in linear time.
    rows = rows[np.argsort((brief.leaning[rows] * -100).astype(np.int8), kind="stable")]
    tempo = (np.log(table["bpm"][rows]) * 25).astype(np.int64) % 100
    energy = table["energy"][rows].clip(0, 10).astype(np.int64)
    corners = ((table["wheel"][rows].astype(np.int64) + 1) * 100 + tempo) * 11 + energy
    ranks = rank_in_group(corners.astype(np.int16)) + 2 * (1 - brief.leaning[rows])
    return rows[np.argpartition(ranks + random.random(len(rows)), size)[:size]]


class Pool:
    def __init__(self, brief: Brief, size: int, random: np.random.Generator) -> None:
        table = brief.table
        everyone = np.flatnonzero(brief.allowed | brief.openers)
        rows = spread(brief, everyone, size, random)
        rows = np.union1d(rows, spread(brief, np.flatnonzero(brief.openers), size // 10, random))
        self.is_whole = len(rows) == len(everyone)
        line = table["wheel"][rows] % len(KEYS) * KEY_STRETCH + np.log(table["bpm"][rows])
        order = np.argsort(line, kind="stable")
        self.rows, self._line = rows[order], line[order]
        rows = self.rows
        self.key = table["wheel"][rows].astype(np.int64) % len(KEYS)
        self.tempo = np.log(table["bpm"][rows])
        self.energy = table["energy"][rows]
        self.seconds = table["duration"][rows] - brief.shape.overlap_seconds
        self.leaning = brief.leaning[rows]
        self.flavour = np.zeros_like(rows) if brief.flavour is None else brief.flavour[rows]
        self.opens, self.follows = brief.openers[rows], brief.allowed[rows]
        self.recording = np.unique(table["recording"][rows], return_inverse=True)[1]
        self.credits = self._credits(table["artist"][rows].tolist())
        self._keys_allowed = keys_allowed(brief.rules.keys)
        tolerance = (brief.rules.tempo_tolerance + ROUNDING) / 100
        ratios = np.array(ratios_of(brief.rules))
        self.ratios = np.log(ratios)
        self.slowest = np.log(ratios * max(1 - tolerance, 1e-3))
        self.fastest = np.log(ratios * (1 + tolerance))

    def __len__(self) -> int:
        return len(self.rows)

    @staticmethod
    def _credits(artists: list[str]) -> Array:
        """A number for each name credited, and -1 after the last."""
        numbers: dict[str, int] = {}
        padded = {}
        for artist in dict.fromkeys(artists):
            named = [numbers.setdefault(name, len(numbers)) for name in credits_of(artist)]
            padded[artist] = [*named, *[-1] * CREDITS_COMPARED][:CREDITS_COMPARED]
        credits = np.array([padded[artist] for artist in artists]).reshape(-1, CREDITS_COMPARED)
        return np.ascontiguousarray(credits[:, : max((credits >= 0).any(axis=0).sum(), 1)].T)

    def share_an_artist(self, first: Array, second: Array) -> Mask:
        shared = np.zeros(len(first), dtype=bool)
        others = [credit[second] for credit in self.credits]
        for credit in self.credits:
            names = credit[first]
            for other in others:
                shared |= (names == other) & (names >= 0)
        return shared

    def followers(
        self, tracks: Array, most: int, random: np.random.Generator
    ) -> tuple[Array, Array, Array, bool]:
        """Pairs of a place in `tracks` and a track that mixes out of it, with the ratio that it uses.

        Past `most` pairs they are sampled evenly, and the last value is False.
        """
        places, keys = np.nonzero(self._keys_allowed[self.key[tracks]])
        centres = (keys * KEY_STRETCH + self.tempo[tracks[places]])[:, None]
        starts = np.searchsorted(self._line, centres + self.slowest).ravel()
        lengths = np.searchsorted(self._line, centres + self.fastest, side="right").ravel() - starts
        taken = np.ceil(lengths * min(1, most / max(lengths.sum(), 1))).astype(np.int64)
        runs = np.repeat(np.arange(len(taken)), taken)
        steps = np.arange(len(runs)) - (np.cumsum(taken) - taken)[runs]
        if not (complete := bool((taken == lengths).all())):
            steps = ((steps + random.random(len(runs))) * (lengths[runs] / taken[runs])).astype(np.int64)
        return places[runs // len(self.ratios)], starts[runs] + steps, runs % len(self.ratios), complete

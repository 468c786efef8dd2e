"""A beam search for a set, steered by a look ahead to the end of the arc.

Many sets grow side by side, a track at a time. The beam keeps the best set that ends on each track
before it keeps a second for any, so a tempting dead end cannot crowd out the one way through.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..model.table import Array, Mask
from .mixing import KEY_DISTANCE, KEYS, RATIOS, keys_allowed
from .pool import Brief, Pool, rank_in_group

# What each shortcoming of a track adds to a set's cost.
PER_ENERGY_STEP_SQUARED = 1.0
UNKNOWN_ENERGY = 2.0
NOT_PREFERRED = 2.5
PER_LEAD_OF_ONE_PREFERENCE = 0.35  # so that leaning to two genres brings both
LARGEST_LEAD = 3
PER_PERCENT_OF_TEMPO = 0.12
PER_RATIO_RANK = 1.0
PER_KEY_DISTANCE = 0.3  # one step on the wheel is free, or a set would never leave its key
ARTIST_AGAIN = 0.7
CHANCE = 0.4  # a random share, so that each seed gives another set
PER_PERCENT_OF_LENGTH = 0.4
AWKWARD_GAP = 3.0
OFF_THE_ARC = 50.0

KEY_COST = (KEY_DISTANCE - 1.5).clip(0) * PER_KEY_DISTANCE
RATIO_COST = np.array([rank * PER_RATIO_RANK for _, rank in RATIOS.values()])
MOST_SLICES = 40
MOST_FLAGS = 40_000_000
LONGEST_SET = 500


@dataclass(frozen=True)
class Effort:
    pool: int
    width: int
    pairs: int  # looked at in one step


@dataclass(frozen=True)
class Beam:
    """Unfinished sets with the same number of tracks. Each is one row of every array."""

    tracks: Array
    seconds: Array
    cost: Array
    signature: Array  # the same for sets of the same tracks in any order
    played: Mask  # by recording
    credited: Mask  # by first artist
    flavours: Array  # how many tracks of each


class BeamSearch:
    def __init__(self, brief: Brief, effort: Effort) -> None:
        self._brief, self._shape = brief, brief.shape
        self._random = np.random.default_rng([brief.seed, effort.width])
        pool = self._pool = Pool(brief, effort.pool, self._random)
        self._target = (self._shape.minutes or 0) * 60
        self._slack = self._target * self._shape.length_tolerance / 100 + 1e-6
        self._lengths = np.quantile(pool.seconds, [0, 0.2, 0.5, 0.8, 1])
        self._expected = self._shape.count or max(round(self._target / self._lengths[2]), 1)
        scale = min(1, 30 / self._expected)  # a longer set gets a narrower beam, to bound the time
        self._width = max(min(int(effort.width * scale), MOST_FLAGS // len(pool)), 16)
        self._pairs = max(int(effort.pairs * scale), 8000)
        self._own_cost = NOT_PREFERRED * (1 - pool.leaning) + CHANCE * self._random.random(len(pool))
        self._flavours = np.unique(pool.flavour[pool.flavour > 0])
        self._signatures = self._random.integers(0, 2**63, len(pool))
        self._ahead, self._cell = self._look_ahead()
        # Stays true if nothing was left untried, and then a failure proves that no set exists.
        self.exhaustive = pool.is_whole
        self.furthest = np.zeros(0, dtype=np.int64)

    def run(self) -> Array | None:
        """The rows of the best set found."""
        pool = self._pool
        beam = Beam(
            np.zeros((1, 0), dtype=np.int64),
            np.array([self._shape.overlap_seconds]),
            np.zeros(1),
            np.zeros(1, dtype=np.int64),
            np.zeros((1, pool.recording.max() + 1), dtype=bool),
            np.zeros((1, pool.credits[0].max() + 2), dtype=bool),
            np.zeros((1, pool.flavour.max() + 1), dtype=np.int64),
        )
        best, best_cost, first_found = None, math.inf, math.inf
        for count in range(1, (self._shape.count or LONGEST_SET) + 1):
            sets, tracks, seconds, cost, progress = self._extensions(beam, count)
            done = self._is_done(seconds, count)
            if done.any():
                miss = np.abs(seconds / self._target - 1) * 100 if self._target else 0
                final = np.where(done, cost / count * self._expected + PER_PERCENT_OF_LENGTH * miss, np.inf)
                if final[winner := final.argmin()] < best_cost:
                    best, best_cost = np.append(beam.tracks[sets[winner]], tracks[winner]), final[winner]
                first_found = min(first_found, count)
            open_, awkward = self._can_go_on(seconds, count)
            if not open_.any() or count >= first_found + 2:
                break
            sets, tracks, seconds, cost = sets[open_], tracks[open_], seconds[open_], cost[open_]
            slices = (progress[open_] * len(self._ahead)).astype(np.int64).clip(0, len(self._ahead) - 1)
            outlook = self._ahead[slices, self._cell[tracks]] * max(self._expected - count, 1)
            signature = beam.signature[sets] ^ self._signatures[tracks]
            kept = self._keep(tracks, signature, cost + outlook + AWKWARD_GAP * awkward[open_])
            sets, tracks = sets[kept], tracks[kept]
            beam = Beam(
                np.column_stack([beam.tracks[sets], tracks]),
                seconds[kept],
                cost[kept],
                signature[kept],
                beam.played[sets],
                beam.credited[sets],
                beam.flavours[sets],
            )
            beam.flavours[np.arange(len(kept)), pool.flavour[tracks]] += 1
            beam.played[np.arange(len(kept)), pool.recording[tracks]] = True
            beam.credited[np.arange(len(kept)), pool.credits[0][tracks]] = pool.credits[0][tracks] >= 0
            self.furthest = pool.rows[beam.tracks[beam.seconds.argmax()]]
        return None if best is None else pool.rows[best]

    def _extensions(self, beam: Beam, count: int) -> tuple[Array, Array, Array, Array, Array]:
        """Each way to add a track: the set, the track, and the seconds, cost and progress that result."""
        pool = self._pool
        if count == 1:
            tracks = np.flatnonzero(pool.opens)
            sets, step_cost = np.zeros(len(tracks), dtype=np.int64), np.zeros(len(tracks))
        else:
            ends = beam.tracks[:, -1]
            sets, tracks, ratios, complete = pool.followers(ends, self._pairs, self._random)
            self.exhaustive &= complete
            fits = pool.follows[tracks] & ~beam.played[sets, pool.recording[tracks]]
            if self._brief.artists_apart:
                fits &= ~pool.share_an_artist(ends[sets], tracks)
            sets, tracks, ratios = sets[fits], tracks[fits], ratios[fits]
            previous = ends[sets]
            drift = np.abs(pool.tempo[tracks] - pool.tempo[previous] - pool.ratios[ratios]) * 100
            step_cost = PER_PERCENT_OF_TEMPO * drift + RATIO_COST[ratios]
            step_cost += KEY_COST[pool.key[previous], pool.key[tracks]]
            step_cost += ARTIST_AGAIN * beam.credited[sets, pool.credits[0][tracks]]
            if len(self._flavours) > 1:
                lead = beam.flavours - beam.flavours[:, self._flavours].min(axis=1, keepdims=True)
                lead[:, 0] = 0
                step_cost += (
                    PER_LEAD_OF_ONE_PREFERENCE * lead.clip(0, LARGEST_LEAD)[sets, pool.flavour[tracks]]
                )
        seconds = beam.seconds[sets] + pool.seconds[tracks]
        if self._target:
            place, progress = (seconds - pool.seconds[tracks] / 2) / self._target, seconds / self._target
        else:
            place = np.full(len(tracks), (count - 1) / max(self._expected - 1, 1))
            progress = np.full(len(tracks), count / self._expected)
        energy_cost, fits = self._energy(pool.energy[tracks], place)
        fits |= count == 1 and self._brief.opener_is_given
        cost = beam.cost[sets] + step_cost + energy_cost + self._own_cost[tracks]
        return sets[fits], tracks[fits], seconds[fits], cost[fits], progress[fits]

    def _energy(self, energy: Array, place: Array | float) -> tuple[Array, Mask]:
        """The cost of playing these energies at this place in the set, and whether it is allowed."""
        if not (arc := self._shape.energy):
            return np.zeros(len(energy)), np.ones(len(energy), dtype=bool)
        off = np.abs(energy - np.interp(place, np.linspace(0, 1, len(arc)), arc))
        cost = np.where(energy == 0, UNKNOWN_ENERGY, PER_ENERGY_STEP_SQUARED * off**2)
        return cost, (energy == 0) | (off <= self._shape.energy_tolerance + 1e-9)

    def _is_done(self, seconds: Array, count: int) -> Mask:
        on_time = np.abs(seconds - self._target) <= (self._slack if self._target else np.inf)
        return on_time & (self._shape.count in (None, count))

    def _can_go_on(self, seconds: Array, count: int) -> tuple[Mask, Mask]:
        """Whether more tracks could fill the time left, and whether only unusual lengths could."""

        def fillable(shortest: float, longest: float) -> Mask:
            least, most = self._target - self._slack - seconds, self._target + self._slack - seconds
            more = self._shape.count - count if self._shape.count else np.ceil(least / longest).clip(1)
            return np.asarray((more * shortest <= most) & (more * longest >= least))

        wanted = np.full(len(seconds), count != self._shape.count)
        if not self._target:
            return wanted, ~wanted
        shortest, short, _, long, longest = self._lengths
        return wanted & fillable(shortest, longest), ~fillable(short, long)

    def _keep(self, tracks: Array, signature: Array, promise: Array) -> Array:
        best = np.full(len(self._pool), np.inf)
        np.minimum.at(best, tracks, promise)
        leaders = np.flatnonzero(promise == best[tracks])
        if len(leaders) > self._width:
            self.exhaustive = False
            return leaders[np.argpartition(promise[leaders], self._width)[: self._width]]
        order = np.argsort(promise)
        # Sets with the same tracks and the same last track can go on in the same ways, so one is enough.
        order = order[np.sort(np.unique(signature[order] + tracks[order], return_index=True)[1])]
        self.exhaustive &= len(order) <= self._width
        return order[np.argsort(rank_in_group(tracks[order]), kind="stable")[: self._width]]

    def _look_ahead(self) -> tuple[Array, Array]:
        """For each slice of the set and each cell of key and tempo, the least mean cost of what follows.

        It is worked backwards from the end and lets tracks repeat, so it only steers: it rules nothing out.
        """
        pool, tolerance = self._pool, self._brief.rules.tempo_tolerance / 100
        band = max(tolerance / 3, 0.005, np.ptp(pool.tempo) / 400)
        bands = ((pool.tempo - pool.tempo.min()) / band).astype(np.int64)
        width = bands.max() + 1
        cell = pool.key * width + bands
        reach = zip(np.rint(pool.slowest / band), np.rint(pool.fastest / band), strict=True)
        shifts = {shift for low, high in reach for shift in range(int(max(low, -width)), int(high) + 1)}
        reached = (np.arange(width) + np.array(sorted(shifts))[:, None]).clip(-1, width)
        allowed = keys_allowed(self._brief.rules.keys)
        slices = min(self._expected, MOST_SLICES)
        ahead, after = np.zeros((slices, len(KEYS) * width)), np.zeros(len(KEYS) * width)
        for index in reversed(range(slices)):
            cost, fits = self._energy(pool.energy, (index + 0.5) / slices)
            cost = np.where(fits & pool.follows, cost + self._own_cost, OFF_THE_ARC) + after[cell]
            grid = np.full(len(after), OFF_THE_ARC * (slices - index))
            np.minimum.at(grid, cell, cost)
            padded = np.pad(grid.reshape(len(KEYS), width), ((0, 0), (0, 1)), constant_values=np.inf)
            by_tempo = padded[:, reached].min(axis=1)
            after = np.array([by_tempo[keys].min(axis=0, initial=grid.max()) for keys in allowed]).ravel()
            ahead[index] = after / (slices - index)
        return ahead, cell

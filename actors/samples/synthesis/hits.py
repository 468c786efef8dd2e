"""Stand-ins for sets of hits in Dirt-Samples. Where a set's order means something, it is kept."""

from functools import partial

import numpy as np

from .drums import SKIN, Voice, cowbell, hat, kick, rimshot, snare, struck, tom
from .signals import Random, Signal, clock, decay, driven, filtered, glide, hiss, ring, squares

# The modes of a free bar, as multiples of its lowest.
BAR = (1, 2.76, 5.40, 8.93)


def clang(random: Random, hz: float, seconds: float) -> Signal:
    t = clock(seconds)
    modes = [(hz * ratio, ratio**-0.4, seconds * ratio**-0.3) for ratio in BAR]
    modes += [(hz * ratio, 0.3, seconds * 0.6) for ratio in random.uniform(1.3, 11, 9)]
    return driven(ring(t, modes) + 1.5 * hiss(t, random, 2000, 10000) * decay(t, 0.02), 1.5)


def blip(_: Random, hz: float, seconds: float) -> Signal:
    t = clock(seconds)
    return filtered(squares(t, [hz]), high=hz * 4) * decay(t, seconds * 1.3)


def burst(random: Random, seconds: float) -> Signal:
    t = clock(seconds)
    return hiss(t, random, 1500, 9000) * decay(t, seconds * 1.3)


def dayan(random: Random, seconds: float, rim: float) -> Signal:
    """The right-hand tabla, whose loaded skin has harmonic modes. A stroke at the rim damps the lowest."""
    t = clock(seconds)
    levels = (1 - 0.9 * rim, 0.2 + 0.6 * rim, 0.1 + 0.8 * rim, 0.4 * rim, 0.25 * rim)
    modes = [(277.2 * number, level, seconds * 1.2 / number**0.4) for number, level in enumerate(levels, 1)]
    return ring(t, modes) + 0.5 * hiss(t, random, 1200, 7000) * decay(t, 0.015)


def bayan(random: Random, seconds: float, pressed: float) -> Signal:
    """The left-hand tabla, whose pitch rises under the heel of the hand."""
    t = clock(seconds)
    body = glide(t, 82 + pressed, (-pressed, 0.7), (70, 0.03)) * decay(t, seconds * 1.3)
    return driven(body + 0.15 * hiss(t, random, 300, 2500) * decay(t, 0.02), 1.4)


def both_hands(random: Random, rim: float) -> Signal:
    return np.add(bayan(random, 0.8, 14), 0.45 * dayan(random, 0.8, rim))


HITS: dict[str, tuple[float, list[Voice]]] = {
    "jazz": (
        0.6,
        [
            partial(kick, hz=66, seconds=0.3, punch=110, click=0.12, drive=1.3),
            partial(cowbell, hz=600, seconds=0.25),
            partial(clang, hz=620, seconds=0.4),
            partial(hat, seconds=0.1, tune=1.3, low=5000, air=1.2),
            partial(hat, seconds=0.5, tune=1.3, low=5000, air=1.2),
            partial(struck, hz=290, seconds=0.22, overtones=SKIN, slap=0.4),
            partial(rimshot, hz=410, seconds=0.09),
            partial(snare, hz=215, seconds=0.28, wires=0.9, bright=7000),
        ],
    ),
    "metal": (
        0.5,
        [
            partial(clang, hz=hz, seconds=0.25 + 90 / hz)
            for hz in (410, 655, 290, 880, 520, 1170, 215, 740, 1480, 345)
        ],
    ),
    "east": (
        0.68,
        [
            partial(struck, hz=1050, seconds=0.12, overtones=(1.52, 2.7), slap=0.15),
            partial(struck, hz=760, seconds=0.07, overtones=SKIN, slap=0.7),
            partial(struck, hz=700, seconds=0.25, overtones=SKIN, slap=0.6),
            partial(struck, hz=470, seconds=0.25, overtones=SKIN, slap=0.4),
            partial(struck, hz=520, seconds=0.2, overtones=SKIN, slap=0.5),
            partial(struck, hz=440, seconds=0.08, overtones=SKIN, slap=0.5),
            partial(tom, hz=68, seconds=1.1, bend=0.3, skin=1.2),
            partial(tom, hz=84, seconds=0.9, bend=0.3, skin=1.4),
            partial(tom, hz=105, seconds=0.7, bend=0.25, skin=1.4),
        ],
    ),
    "casio": (
        0.5,
        [
            partial(blip, hz=1568, seconds=0.1),
            partial(blip, hz=784, seconds=0.12),
            partial(burst, seconds=0.2),
        ],
    ),
    "tabla": (
        0.68,
        [
            partial(both_hands, rim=1),
            partial(dayan, seconds=0.7, rim=1),
            partial(bayan, seconds=0.8, pressed=6),
            partial(dayan, seconds=0.9, rim=0.1),
            partial(dayan, seconds=0.07, rim=0.7),
            partial(both_hands, rim=0.4),
            partial(bayan, seconds=0.8, pressed=55),
            partial(struck, hz=190, seconds=0.06, overtones=SKIN, slap=1),
        ],
    ),
}

"""Stand-ins that play in tune. Each is given the frequency of its note."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .signals import Random, Signal, clock, decay, driven, filtered, hiss, ring, rise, unit


def string(random: Random, hz: float, seconds: float, place: float, slope: float, damping: float) -> Signal:
    """A string plucked at `place` along its length. With more `damping` its overtones die sooner."""
    t = clock(seconds)
    modes = [
        (
            hz * number,
            np.sin(np.pi * number * place) / number**slope,
            seconds * 1.4 / (1 + damping * (number - 1)),
        )
        for number in range(1, 48)
    ]
    return unit(ring(t, modes)) + 0.06 * hiss(t, random, 800, 5000) * decay(t, 0.015)


def growl(_: Random, hz: float) -> Signal:
    """A saw through a closing filter, and then overdriven."""
    t = clock(0.9)
    saw = ring(t, [(hz * number, 1 / number, 2.2 / (1 + 0.22 * (number - 1))) for number in range(1, 60)])
    return filtered(driven(saw, 3), high=4500) * decay(t, 3)


def flute(random: Random, hz: float) -> Signal:
    t = clock(1.3)
    vibrato = 0.004 * hz / 5.2 * rise(t, 0.7) * np.sin(2 * np.pi * 5.2 * t)
    phase = 2 * np.pi * hz * t + vibrato
    levels = (1, 0.42, 0.2, 0.07, 0.03)
    tone = unit(np.sum([level * np.sin(number * phase) for number, level in enumerate(levels, 1)], axis=0))
    breath = hiss(t, random, 1500, 4500) * (0.03 + 0.2 * rise(t, 0.01) * decay(t, 0.2))
    return (tone * rise(t, 0.045) + breath) * decay(t, 5)


def supersquare(_: Random, hz: float) -> Signal:
    """A square wave whose brightness falls."""
    t = clock(1.0)
    odd = range(1, 120, 2)
    return ring(t, [(hz * number, 1 / number, 2.4 / (1 + hz * (number - 1) / 3500)) for number in odd])


def piano(random: Random, hz: float) -> Signal:
    """Stiff strings, a pair to each note, which die away first quickly and then slowly."""
    t = clock(float(np.clip(60 / hz**0.55, 1, 4)))
    stiffness = 0.0001 + 0.0003 * (hz / 262) ** 1.4
    modes = []
    for number in range(1, min(48, int(9000 / hz) + 2)):
        partial_hz = hz * number * np.sqrt((1 + stiffness * number**2) / (1 + stiffness))
        hammer = (0.15 + abs(np.sin(np.pi * number / 8.3))) / (1 + (partial_hz / 2200) ** 2)
        level = hammer / number**0.95
        seconds = 2.2 * t[-1] / (1 + partial_hz / 1800)
        modes += [(partial_hz * 1.0003, level, seconds * 0.3), (partial_hz * 0.9997, 0.55 * level, seconds)]
    knock = hiss(t, random, 90, 1100) * decay(t, 0.06)
    return (unit(ring(t, modes)) + 0.12 * knock) * rise(t, 0.002)


# Each instrument's peak, and how it makes a note.
INSTRUMENTS: dict[str, tuple[float, Callable[[Random, float], Signal]]] = {
    "bass1": (0.75, partial(string, seconds=1.1, place=0.21, slope=1.3, damping=0.5)),
    "bass2": (0.55, growl),
    "gtr": (0.55, partial(string, seconds=1.8, place=0.16, slope=1.05, damping=0.17)),
    "pluck": (0.55, partial(string, seconds=0.7, place=0.27, slope=1.0, damping=0.35)),
    "flute": (0.4, flute),
    "supersquare": (0.4, supersquare),
    "piano": (0.5, piano),
}

"""The built-in kit: each drum's circuit, and then its variants."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .signals import Random, Signal, clock, decay, driven, filtered, glide, hiss, ring, rise, squares, unit

Voice = Callable[[Random], Signal]

# Six square waves that share no harmonics are how analogue drum machines make metal.
METAL_HZ = (205.3, 304.4, 369.6, 522.7, 540.0, 800.0)
# The modes of a round skin, as multiples of its lowest.
SKIN = (1.59, 2.14, 2.30, 2.65, 2.92, 3.50)


def kick(random: Random, hz: float, seconds: float, punch: float, click: float, drive: float) -> Signal:
    t = clock(seconds)
    body = glide(t, hz, (punch, 0.055), (hz * 1.1, 0.22))
    # It holds before it falls, which is what gives a kick its weight.
    body *= np.exp(-((t / (0.36 * seconds)) ** 1.5))
    beater = hiss(t, random, 1200, 6000) * decay(t, 0.018)
    return driven(body, drive) + click * beater


def snare(random: Random, hz: float, seconds: float, wires: float, bright: float) -> Signal:
    t = clock(seconds)
    shell = glide(t, hz, (hz * 0.7, 0.05)) * decay(t, 0.22)
    shell += 0.5 * glide(t, hz * 1.78, (hz * 0.8, 0.04)) * decay(t, 0.13)
    shell += ring(t, [(hz * ratio, 0.08, 0.12) for ratio in SKIN[1:]])
    rattle = hiss(t, random, 1300, bright) * decay(t, seconds * 1.15)
    crack = hiss(t, random, 600, 5000) * decay(t, 0.04)
    return driven(0.7 * unit(shell) + wires * rattle + 0.5 * crack, 1.6)


def hat(random: Random, seconds: float, tune: float, low: float, air: float) -> Signal:
    t = clock(seconds)
    metal = unit(filtered(squares(t, [hz * tune for hz in METAL_HZ]), low, 14000, order=2))
    sound = metal + air * hiss(t, random, low, 13000)
    envelope = 0.6 * decay(t, seconds * 1.3) + 0.4 * decay(t, 0.05)
    return filtered(driven(sound, 2) * envelope, 0.8 * low, 16000)


def clap(random: Random, hz: float, seconds: float, gap: float) -> Signal:
    t = clock(seconds)
    hands = np.zeros_like(t)
    for when, level, length in ((0, 0.8, 0.03), (1, 0.9, 0.03), (1.9, 0.8, 0.03), (2.9, 1, 0.13)):
        since = np.maximum(t - when * gap, 0)
        hands += level * rise(since, 0.0004) * decay(since, length)
    palms = hiss(t, random, hz, hz * 2, q=1.3) + 0.35 * hiss(t, random, 2500, 9000)
    room = hiss(t, random, hz * 0.8, hz * 3) * rise(t, 3 * gap) * decay(t, seconds * 1.2)
    return driven(palms * hands + 0.4 * room, 1.8)


def rimshot(random: Random, hz: float, seconds: float) -> Signal:
    t = clock(seconds)
    wood = ring(t, [(hz, 1, seconds), (hz * 3.66, 0.9, seconds * 0.6), (hz * 2.2, 0.4, seconds * 0.5)])
    return filtered(driven(wood + hiss(t, random, 2000, 8000) * decay(t, 0.012), 2.5), 250, 11000)


def cowbell(_: Random, hz: float, seconds: float) -> Signal:
    t = clock(seconds)
    bell = filtered(squares(t, (hz, hz * 1.481)), hz * 1.3, hz * 4.5, q=1.2)
    return bell * (0.65 * decay(t, 0.08) + 0.35 * decay(t, seconds * 1.3))


def tom(random: Random, hz: float, seconds: float, bend: float, skin: float) -> Signal:
    t = clock(seconds)
    body = glide(t, hz, (hz * bend, 0.3), (hz, 0.025)) * decay(t, seconds * 1.2)
    body += skin * ring(t, [(hz * ratio, 0.6 / ratio, seconds * 0.7 / ratio) for ratio in SKIN])
    return driven(body + 0.3 * hiss(t, random, 500, 4500) * decay(t, 0.04), 1.4)


def crash(random: Random, seconds: float, low: float) -> Signal:
    t = clock(seconds)
    modes = [(hz, random.uniform(0.3, 1), seconds * 1.4) for hz in 400 * 25 ** random.random(70) ** 0.6]
    plate = unit(filtered(driven(ring(t, modes), 4), low, 12000))
    wash = hiss(t, random, low * 1.3, 8000) * decay(t, seconds * 1.3)
    splash = hiss(t, random, 6000, 14000) * rise(t, 0.02) * decay(t, seconds * 0.7)
    stick = hiss(t, random, 700, 6000) * decay(t, 0.12)
    return driven(0.7 * plate + wash + 0.7 * splash + 0.6 * stick, 1.5)


def ride(random: Random, seconds: float, bell: float) -> Signal:
    t = clock(seconds)
    shimmer = [(hz, random.uniform(0.2, 1), seconds * 6000 / hz) for hz in random.uniform(3000, 13000, 90)]
    cup = [(735 * ratio, 1, seconds * 1.1) for ratio in (1, 1.71, 3.27, 4.09, 4.83, 6.31, 7.9)]
    wash = hiss(t, random, 4000, 11000) * decay(t, seconds * 1.4)
    stick = hiss(t, random, 4500, 13000) * decay(t, 0.06)
    return unit(ring(t, shimmer)) + bell * unit(ring(t, cup)) + 0.18 * wash + 0.5 * stick


def shaker(random: Random, seconds: float, low: float, swell: float) -> Signal:
    t = clock(seconds)
    grains = 1 + 0.8 * hiss(t, random, 60, 500)
    sound = hiss(t, random, low, 11000, q=1.1) * grains * rise(t, swell) * decay(t, seconds * 1.2)
    return filtered(sound, low * 0.7)


def struck(random: Random, hz: float, seconds: float, overtones: tuple[float, ...], slap: float) -> Signal:
    """Hand drums, blocks and small bells."""
    t = clock(seconds)
    body = glide(t, hz, (hz * slap * 0.5, 0.04)) * decay(t, seconds * 1.1)
    body += ring(t, [(hz * ratio, 0.6 / ratio, seconds / ratio) for ratio in overtones])
    return body + slap * hiss(t, random, 900, 6000) * decay(t, 0.025)


def toms(hz: float) -> list[Voice]:
    return [
        partial(tom, hz=hz, seconds=0.55, bend=0.45, skin=0.6),
        partial(tom, hz=hz * 0.94, seconds=0.45, bend=0.15, skin=0.1),
        partial(tom, hz=hz * 0.89, seconds=0.6, bend=1.4, skin=0.2),
    ]


# Each drum's peak, which sets the balance of the kit, and its variants.
KIT: dict[str, tuple[float, list[Voice]]] = {
    "bd": (
        0.9,
        [
            partial(kick, hz=49, seconds=0.4, punch=260, click=0.22, drive=1.7),
            partial(kick, hz=46, seconds=0.95, punch=90, click=0.06, drive=1.1),
            partial(kick, hz=58, seconds=0.22, punch=320, click=0.35, drive=1.4),
            partial(kick, hz=52, seconds=0.42, punch=420, click=0.25, drive=4.5),
            partial(kick, hz=55, seconds=0.3, punch=70, click=0.03, drive=1.0),
            partial(kick, hz=41, seconds=0.6, punch=220, click=0.15, drive=2.4),
        ],
    ),
    "sd": (
        0.75,
        [
            partial(snare, hz=185, seconds=0.32, wires=1.0, bright=9000),
            partial(snare, hz=172, seconds=0.22, wires=0.55, bright=11000),
            partial(snare, hz=235, seconds=0.17, wires=1.1, bright=10000),
            partial(snare, hz=150, seconds=0.48, wires=1.2, bright=6000),
            partial(snare, hz=200, seconds=0.26, wires=0.8, bright=3500),
        ],
    ),
    "hh": (
        0.42,
        [
            partial(hat, seconds=0.11, tune=1.0, low=7000, air=0.5),
            partial(hat, seconds=0.06, tune=1.2, low=8500, air=0.3),
            partial(hat, seconds=0.16, tune=1.45, low=5500, air=0.9),
            partial(hat, seconds=0.09, tune=0.85, low=4200, air=0.4),
            partial(hat, seconds=0.13, tune=1.0, low=7500, air=0.05),
        ],
    ),
    "oh": (
        0.42,
        [
            partial(hat, seconds=0.6, tune=1.0, low=6500, air=0.5),
            partial(hat, seconds=0.35, tune=1.45, low=5500, air=0.9),
            partial(hat, seconds=1.0, tune=1.0, low=7500, air=0.1),
        ],
    ),
    "cp": (
        0.7,
        [
            partial(clap, hz=950, seconds=0.36, gap=0.01),
            partial(clap, hz=1300, seconds=0.2, gap=0.007),
            partial(clap, hz=780, seconds=0.6, gap=0.012),
        ],
    ),
    "rim": (0.55, [partial(rimshot, hz=hz, seconds=s) for hz, s in ((455, 0.07), (380, 0.1), (560, 0.05))]),
    "rm": (0.55, [partial(rimshot, hz=hz, seconds=s) for hz, s in ((500, 0.06), (330, 0.11))]),
    "cb": (0.5, [partial(cowbell, hz=540, seconds=0.5), partial(cowbell, hz=680, seconds=0.28)]),
    "lt": (0.7, toms(87)),
    "mt": (0.66, toms(123)),
    "ht": (0.62, toms(170)),
    "cr": (0.5, [partial(crash, seconds=2.4, low=2400), partial(crash, seconds=1.3, low=3800)]),
    "rd": (0.42, [partial(ride, seconds=2.2, bell=0.18), partial(ride, seconds=1.8, bell=0.9)]),
    "sh": (
        0.36,
        [
            partial(shaker, seconds=0.15, low=5500, swell=0.022),
            partial(shaker, seconds=0.08, low=7000, swell=0.008),
            partial(shaker, seconds=0.24, low=4200, swell=0.045),
        ],
    ),
    "perc": (
        0.58,
        [
            partial(struck, hz=330, seconds=0.22, overtones=SKIN, slap=0.35),
            partial(struck, hz=220, seconds=0.34, overtones=SKIN[:3], slap=0.2),
            partial(struck, hz=494, seconds=0.13, overtones=SKIN, slap=0.5),
            partial(struck, hz=2490, seconds=0.08, overtones=(), slap=0.03),
            partial(struck, hz=880, seconds=0.1, overtones=(1.47, 2.6, 3.9), slap=0.15),
            partial(struck, hz=1175, seconds=0.45, overtones=(2.32, 3.87, 5.4), slap=0.05),
        ],
    ),
}

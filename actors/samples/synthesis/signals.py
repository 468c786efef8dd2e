"""The few oscillators, envelopes and filters that the built-in sounds are made of."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float64]
Random = np.random.Generator

RATE = 44100
# Oscillators make nothing above this, so nothing folds back.
HIGHEST_HZ = 19000.0
FLAT_Q = 0.707
SIXTY_DB = math.log(1000)


def clock(seconds: float) -> Signal:
    """The time of each frame."""
    return np.arange(round(seconds * RATE), dtype=np.float64) / RATE


def decay(t: Signal, seconds: float) -> Signal:
    """Falls by 60 dB in `seconds`."""
    return np.exp(t * (-SIXTY_DB / seconds))


def rise(t: Signal, seconds: float) -> Signal:
    return np.sin(np.clip(t / seconds, 0, 1) * np.pi / 2) ** 2


def glide(t: Signal, hz: float, *bends: tuple[float, float]) -> Signal:
    """A sine that settles on `hz`. Each bend is how many Hz higher it begins, and for how long."""
    frequency = sum((higher * decay(t, seconds) for higher, seconds in bends), np.full_like(t, hz))
    return np.sin(2 * np.pi * (np.cumsum(frequency) - float(frequency[0])) / RATE)


def ring(t: Signal, modes: Iterable[tuple[float, float, float]]) -> Signal:
    """A struck body. Each mode is its frequency, level and decay time."""
    sound = np.zeros_like(t)
    for hz, level, seconds in modes:
        if hz < HIGHEST_HZ:
            # Single precision is several times faster, and a mode that is 90 dB down is over.
            heard = t[: round(1.5 * seconds * RATE)].astype(np.float32)
            sound[: len(heard)] += (
                level * np.sin(2 * np.pi * float(hz) * heard) * np.exp(heard * (-SIXTY_DB / float(seconds)))
            )
    return sound


def squares(t: Signal, frequencies: Iterable[float]) -> Signal:
    """Band-limited square waves, summed as a spectrum. Each is tuned to the nearest bin."""
    size = fast_size(len(t))
    spectrum = np.zeros(size // 2 + 1, complex)
    for hz in frequencies:
        odd = np.arange(1, HIGHEST_HZ / hz, 2).astype(int)
        spectrum[odd * round(hz * size / RATE)] += np.exp(1j * odd * hz) / odd
    return unit(np.fft.irfft(spectrum)[: len(t)])


def noise(t: Signal, random: Random) -> Signal:
    return random.uniform(-1, 1, len(t))


def fast_size(frames: int) -> int:
    return 1 << frames.bit_length()


def filtered(sound: Signal, low: float = 0, high: float = 0, q: float = FLAT_Q, order: int = 1) -> Signal:
    """Keeps what is between `low` and `high` Hz, by 12 dB an octave for each `order`.

    These are the responses of analogue filters, so nothing rings before the hit.
    """
    size = fast_size(len(sound) + RATE // 10)
    j_hz = 1j * np.fft.rfftfreq(size, 1 / RATE)
    response = np.ones_like(j_hz)
    for corner, zeros in ((low, 2), (high, 0)):
        if corner:
            s = j_hz / corner
            response *= s**zeros / (s * s + s / q + 1)
    return np.fft.irfft(np.fft.rfft(sound, size) * response**order)[: len(sound)]


def hiss(t: Signal, random: Random, low: float, high: float, q: float = FLAT_Q) -> Signal:
    return unit(filtered(noise(t, random), low, high, q))


def unit(sound: Signal) -> Signal:
    return sound / float(np.abs(sound).max())


def driven(sound: Signal, drive: float) -> Signal:
    return unit(np.tanh(drive * unit(sound)))


def finished(sound: Signal, peak: float) -> Signal:
    """Begins and ends on zero, has no offset, and peaks at `peak`."""
    t = clock(len(sound) / RATE)
    edges = rise(t, 0.0002) * rise(t[::-1], t[-1] / 4)
    sound = filtered(sound, low=18) * edges
    return peak * unit(sound - edges * sound.sum() / edges.sum())

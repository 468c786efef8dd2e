"""Loudness and true peak after ITU-R BS.1770, at any sample rate. Sound is frames by channels."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

BLOCK_SECONDS, HOP_SECONDS = 0.4, 0.1
OFFSET_LU, ABSOLUTE_GATE_LUFS, RELATIVE_GATE_LU = -0.691, -70.0, -10.0
# The standard gives its two filters for this rate, and asks for the same response at any other.
STANDARD_RATE = 48_000
SHELF_HZ, SHELF_Q, SHELF_DB, SHELF_SLOPE = 1681.9745, 0.70717524, 3.9998439, 0.49966677
HIGH_PASS_HZ, HIGH_PASS_Q, HIGH_PASS_GAIN = 38.135471, 0.50032704, 1.0049949
# By then the filters have rung out, so filtering by FFT does not wrap round.
RING_SECONDS = 0.25
OVERSAMPLING, TAPS_A_SIDE = 4, 16


def k_weighted(sound: Floats, rate: int) -> Floats:
    size = 1 << (len(sound) + round(RING_SECONDS * rate)).bit_length()
    warped = 1j * np.tan(np.pi * np.minimum(np.fft.rfftfreq(size, STANDARD_RATE / rate), 0.5))
    s, gain = warped / math.tan(math.pi * SHELF_HZ / STANDARD_RATE), 10 ** (SHELF_DB / 20)
    response = (gain * s**2 + gain**SHELF_SLOPE * s / SHELF_Q + 1) / (s**2 + s / SHELF_Q + 1)
    s = warped / math.tan(math.pi * HIGH_PASS_HZ / STANDARD_RATE)
    response *= HIGH_PASS_GAIN * s**2 / (s**2 + s / HIGH_PASS_Q + 1)
    channels = [np.fft.irfft(np.fft.rfft(each, size) * response)[: len(sound)] for each in sound.T]
    return np.stack(channels, axis=1)


def loudness(sound: Floats, rate: int) -> float | None:
    """Integrated, in LUFS. None if it is shorter than a block, or quieter than the gate."""
    block = round(BLOCK_SECONDS * rate)
    starts = np.round(np.arange(0, len(sound) - block + 0.5, HOP_SECONDS * rate)).astype(int)
    energy = np.concatenate([[0], np.cumsum(np.square(k_weighted(sound, rate)).sum(axis=1))])
    powers = (energy[starts + block] - energy[starts]) / block
    powers = powers[powers > 10 ** ((ABSOLUTE_GATE_LUFS - OFFSET_LU) / 10)]
    if not len(powers):
        return None
    return OFFSET_LU + 10 * math.log10(powers[powers > powers.mean() * 10 ** (RELATIVE_GATE_LU / 10)].mean())


def true_peak(sound: Floats) -> float:
    """The highest point of the wave, also between samples. The cut ends do not count as steps."""
    peak = float(np.abs(sound).max())
    for phase in range(1, OVERSAMPLING):
        places = np.arange(-TAPS_A_SIDE, TAPS_A_SIDE) + phase / OVERSAMPLING
        taps = np.sinc(places) * np.cos(np.pi * places / (2 * TAPS_A_SIDE)) ** 2
        for channel in sound.T:
            peak = max(peak, float(np.abs(np.convolve(channel, taps / taps.sum(), "valid")).max()))
    return peak

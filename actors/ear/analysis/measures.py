"""What `listen` says about a stretch of sound, whatever its source."""

import itertools
import math

import numpy as np

from backline.actors.formats.levels import decibels
from backline.actors.runtime.messages import Json

from .loudness import Floats, loudness, true_peak

LOWEST_HZ = 20
BAND_EDGES_HZ = (LOWEST_HZ, 60, 250, 500, 2000, 6000, 20_000)
PITCH_WINDOW_SECONDS = 0.5
NOTE_NAMES = ("c", "c#", "d", "eb", "e", "f", "f#", "g", "ab", "a", "bb", "b")


def spectra(sound: Floats, size: int, centres: Floats) -> Floats:
    """The power in each bin around each centre, on a scale where a full sine has 1."""
    window, padded = np.hanning(size), np.pad(sound.T, ((0, 0), (size // 2, size)))
    window *= 2 / window.sum()
    powers = [
        np.square(np.abs(np.fft.rfft(padded[:, start : start + size] * window))).mean(axis=0)
        for start in centres.astype(int)
    ]
    return np.array(powers)


def strongest_hz(sound: Floats, rate: int) -> float:
    size = 1 << round(math.log2(PITCH_WINDOW_SECONDS * rate))
    centres = np.arange(0, len(sound), size / 4, dtype=float)
    power = np.log(spectra(sound - sound.mean(axis=0), size, centres).mean(axis=0) + 1e-30)
    lowest = math.ceil(LOWEST_HZ * size / rate)
    top = lowest + int(power[lowest:-1].argmax())
    # The top of a parabola through the three highest bins.
    before, at, after = power[top - 1 : top + 2]
    shift = (before - after) / (2 * (before - 2 * at + after)) if at > max(before, after) else 0
    return float((top + shift) * rate / size)


def note_name(hertz: float) -> str:
    number = round(69 + 12 * math.log2(hertz / 440))
    return f"{NOTE_NAMES[number % 12]}{number // 12 - 1}"


def bands(sound: Floats, rate: int) -> Json:
    """Each band's RMS level. Their powers add up to the whole's."""
    size = 1 << (len(sound) - 1).bit_length()
    power = np.square(np.abs(np.fft.rfft(sound, size, axis=0))).mean(axis=1) * 2 / (size * len(sound))
    hertz = np.fft.rfftfreq(size, 1 / rate)
    return {
        f"{low}-{high}": decibels(float(power[(hertz >= low) & (hertz < high)].sum()))
        for low, high in itertools.pairwise(BAND_EDGES_HZ)
    }


def stereo(sound: Floats) -> Json:
    left, right = sound[:, 0], sound[:, -1]
    mid, side = float(np.square(left + right).sum()), float(np.square(left - right).sum())
    powers = np.square(left).sum(), np.square(right).sum()
    return {
        "width": round(side / (mid + side), 3),
        "balance": round(float((powers[1] - powers[0]) / sum(powers)), 3) + 0.0,
    }


def measure(sound: Floats, rate: int) -> Json:
    if not len(sound) or decibels(float(np.ptp(sound, axis=0).max() / 2) ** 2) is None:
        return {"silent": True} | dict.fromkeys(("lufs", "true_peak_db", "rms_db", "peak_hz"))
    lufs, hertz = loudness(sound, rate), strongest_hz(sound, rate)
    return {
        "silent": False,
        "lufs": lufs and round(lufs, 2),
        "true_peak_db": decibels(true_peak(sound) ** 2),
        "rms_db": decibels(float(np.square(sound).mean())),
        "peak_hz": round(hertz, 1),
        "peak_note": note_name(hertz),
        "bands_db": bands(sound, rate),
        **stereo(sound),
    }

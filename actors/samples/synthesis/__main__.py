"""Renders the named files into a folder, in order, and prints each name once it is there."""

import sys
import wave
import zlib
from pathlib import Path

import numpy as np

from backline.actors.runtime.files import replacing

from .drums import KIT
from .signals import RATE, Signal, finished


def render(file_name: str) -> Signal:
    name, _, variant = file_name.removesuffix(".wav").rpartition("-")
    peak, voices = KIT[name]
    # Seeded by name, so that a sound is the same on every machine.
    random = np.random.default_rng(zlib.crc32(file_name.encode()))
    return finished(voices[int(variant)](random), peak)


def save(sound: Signal, path: Path) -> None:
    with replacing(path) as file, wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, len(sound), "NONE", ""))
        writer.writeframes(np.round(sound * 32767).astype(np.int16).tobytes())


if __name__ == "__main__":
    folder, *file_names = sys.argv[1:]
    for file_name in file_names:
        save(render(file_name), Path(folder, file_name))
        print(file_name, flush=True)

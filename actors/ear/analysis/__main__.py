"""The child that measures a file for `listen`."""

import json
from pathlib import Path

import numpy as np
import soundfile

from backline.actors.runtime.messages import Json
from backline.actors.runtime.worker_child import serve

from .measures import measure
from .spectrogram import spectrogram


def analyse(path: Path, bar_lines: list[tuple[float, int]], title: str | None) -> Json:
    """With a `title` there is a picture."""
    sound, rate = soundfile.read(path, always_2d=True)
    broken = ~np.isfinite(sound)  # a filter on scsynth that has blown up
    sound[broken] = 0
    measures = measure(sound, rate) | ({"broken_samples": int(broken.sum())} if broken.any() else {})
    png = spectrogram(sound, rate, bar_lines, title) if title and not measures["silent"] else None
    # JSON turns numpy's numbers into plain ones, which the daemon can take without importing numpy.
    return {"measures": json.loads(json.dumps(measures)), "png": png}


serve(analyse)

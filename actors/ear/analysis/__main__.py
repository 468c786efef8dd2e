import base64

import numpy as np
import soundfile

from backline.actors.runtime.messages import Json

from ..jobs import serve
from .measures import measure
from .spectrogram import spectrogram


def analysis(path: str, bar_lines: list[tuple[float, int]], title: str | None) -> Json:
    """With a `title` there is a picture."""
    sound, rate = soundfile.read(path, always_2d=True)
    broken = ~np.isfinite(sound)  # a filter on scsynth that has blown up
    sound[broken] = 0
    measures = measure(sound, rate) | ({"broken_samples": int(broken.sum())} if broken.any() else {})
    png = spectrogram(sound, rate, bar_lines, title) if title and not measures["silent"] else b""
    return {"measures": measures, "png": base64.b64encode(png).decode()}


serve(analysis)

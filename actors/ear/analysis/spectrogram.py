"""A picture of sound: time across, pitch upwards, level as colour, and a line at each bar."""

import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .loudness import Floats
from .measures import spectra

WIDTH, HEIGHT = 800, 360
LEFT, TOP, RIGHT, BOTTOM = 60, 44, 76, 28
LOWEST_HZ, HIGHEST_HZ = 30, 20_000
LABELLED_HZ = (50, 100, 200, 500, 1000, 2000, 5000, 10_000)
# The scale is fixed, so that two pictures can be compared.
FLOOR_DB = -90
# Low notes need a long window to be told apart, and hits a short one to stay sharp.
WINDOW_SECONDS_FROM_HZ = {0: 0.17, 300: 0.085, 1500: 0.021}
COLOURS = ((0, 0, 8), (44, 16, 104), (160, 44, 112), (244, 124, 48), (255, 250, 200))
INK, PAPER = (225, 225, 225), (20, 20, 24)
LABEL_PIXELS = 56


def levels(sound: Floats, rate: int, edges: Floats) -> Floats:
    """From 0 to 1, rows by columns, lowest row first. A row shows the strongest bin in it."""
    centres = (np.arange(WIDTH, dtype=float) + 0.5) * len(sound) / WIDTH
    power = np.zeros((HEIGHT, WIDTH))
    for from_hz, seconds in WINDOW_SECONDS_FROM_HZ.items():
        size = 1 << round(math.log2(seconds * rate))
        # A column may be longer than the window, and must not miss a hit.
        looks = math.ceil(2 * len(sound) / WIDTH / size)
        shifts = ((np.arange(looks) + 0.5) / looks - 0.5) * len(sound) / WIDTH
        bins = np.round(edges * size / rate).astype(int)
        for shift in shifts:
            rows = np.maximum.reduceat(spectra(sound, size, centres + shift), bins, axis=1)[:, :-1].T
            wanted = edges[:-1] >= from_hz
            power[wanted] = rows[wanted] if shift == shifts[0] else np.maximum(power, rows)[wanted]
    return np.asarray(np.clip(1 - 10 * np.log10(power + 1e-20) / FLOOR_DB, 0, 1))


def coloured(level: Floats) -> Image.Image:
    stops = np.linspace(0, 1, len(COLOURS))
    channels = [np.interp(level[::-1], stops, channel) for channel in zip(*COLOURS, strict=True)]
    return Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8))


def spectrogram(sound: Floats, rate: int, bar_lines: Sequence[tuple[float, int]], title: str) -> bytes:
    """`bar_lines` are the seconds at which bars begin, each with its number."""
    seconds, highest = len(sound) / rate, min(HIGHEST_HZ, rate / 2)
    image = Image.new("RGB", (LEFT + WIDTH + RIGHT, TOP + HEIGHT + BOTTOM), PAPER)
    image.paste(coloured(levels(sound, rate, np.geomspace(LOWEST_HZ, highest, HEIGHT + 1))), (LEFT, TOP))
    image.paste(coloured(np.tile(np.linspace(0, 1, HEIGHT)[:, None], 10)), (LEFT + WIDTH + 8, TOP))
    draw, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(13)

    def label(x: float, y: float, text: str, anchor: str) -> None:
        draw.text((x, y), text, INK, font, anchor)

    label(LEFT, 12, title, "lm")
    for hertz in (each for each in LABELLED_HZ if each < highest):
        y = TOP + HEIGHT * (1 - math.log(hertz / LOWEST_HZ) / math.log(highest / LOWEST_HZ))
        draw.line((LEFT - 4, y, LEFT, y), INK)
        label(LEFT - 7, y, f"{hertz // 1000} kHz" if hertz >= 1000 else f"{hertz} Hz", "rm")
    for level in range(0, FLOOR_DB - 1, -30):
        label(LEFT + WIDTH + 23, TOP + HEIGHT * level / FLOOR_DB, f"{level} dB", "lm")
    step = next((each for each in (0.1, 0.25, 0.5, 1, 2) if seconds / each <= 10), 5)
    for time in np.arange(0, seconds + 1e-3, step):
        x = LEFT + WIDTH * float(time) / seconds
        draw.line((x, TOP + HEIGHT, x, TOP + HEIGHT + 4), INK)
        label(x, TOP + HEIGHT + 15, f"{time:g} s", "mm")
    free_from = 0.0
    for at, bar in bar_lines:
        x = LEFT + WIDTH * at / seconds
        draw.line((x, TOP - 16, x, TOP + HEIGHT), (120, 255, 255, 190))
        if x >= free_from:
            label(x + 4, TOP - 9, f"bar {bar}", "lm")
            free_from = x + LABEL_PIXELS
    png = io.BytesIO()
    image.quantize(128, Image.Quantize.FASTOCTREE).save(png, "PNG")
    return png.getvalue()

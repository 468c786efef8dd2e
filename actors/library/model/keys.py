"""Musical keys in any notation.

A key is a number from 0 to 23: twice its place on the circle of fifths from C, plus one if minor.
"""

import re
from functools import lru_cache

from backline.actors.runtime.messages import Refusal

NO_KEY = -1
PITCHES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
SHIFTS = {None: 0, "#": 1, "♯": 1, "sharp": 1, "b": -1, "♭": -1, "flat": -1}
MUSICAL_NAMES = "C Am G Em D Bm A F#m E Dbm B Abm F# Ebm Db Bbm Ab Fm Eb Cm Bb Gm F Dm"
CAMELOT_SHIFT = 7

WHEEL = re.compile(r"0?(1[0-2]|[1-9])([abdm])")
MUSICAL = re.compile(r"([a-g])(#|♯|sharp|b|♭|flat)?(?:(m|min|minor)|maj|major)?")


def key_of_pitch(pitch: int, minor: bool) -> int:
    return (pitch + 3 * minor) * 7 % 12 * 2 + minor


@lru_cache(maxsize=1024)
def read_key(text: str) -> tuple[int, str | None]:
    """The key, and the notation that it was written in."""
    text = re.sub(r"[\s-]", "", text.lower())
    if match := WHEEL.fullmatch(text):
        camelot = match[2] in "ab"
        place = (int(match[1]) - 1 - CAMELOT_SHIFT * camelot) % 12
        return place * 2 + (match[2] in "am"), "camelot" if camelot else "open_key"
    if match := MUSICAL.fullmatch(text):
        return key_of_pitch(PITCHES[match[1]] + SHIFTS[match[2]], bool(match[3])), "musical"
    return NO_KEY, None


def require_key(text: object) -> int:
    key = read_key(str(text))[0]
    if key == NO_KEY:
        raise Refusal(f"{str(text)[:40]!r} is not a key. Write it like 9m (Open Key), 4A (Camelot) or Fm.")
    return key


def open_key(key: int) -> str:
    return f"{key // 2 + 1}{'dm'[key % 2]}"


def camelot(key: int) -> str:
    return f"{(key // 2 + CAMELOT_SHIFT) % 12 + 1}{'BA'[key % 2]}"


def musical(key: int) -> str:
    return MUSICAL_NAMES.split()[key]


def relation(first: int, second: int) -> str:
    if NO_KEY in (first, second):
        return "unknown"
    step = (second // 2 - first // 2) % 12
    if first % 2 == second % 2:
        return {0: "same", 1: "+1", 11: "-1"}.get(step, "clash")
    return {0: "relative", 1: "diagonal", 11: "diagonal"}.get(step, "clash")

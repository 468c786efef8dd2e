"""Lexicon's own search, with the traps that keep Backline from using it, and the API's two kinds of error."""

import operator
import re

TEXTS = (
    *("title", "artist", "albumTitle", "label", "remixer", "mix", "composer", "producer", "grouping"),
    *("lyricist", "comment", "genre", "extra1", "extra2", "key", "color", "location"),
)
NUMBERS = (
    *("bpm", "rating", "year", "duration", "bitrate", "playCount", "sampleRate", "trackNumber", "energy"),
    *("danceability", "popularity", "happiness", "sizeBytes"),
)
DATES = ("lastPlayed", "dateAdded", "dateModified")
IGNORED_WHEN_OLD = ("id", "type", "locationUnique", "incoming", "archived", "fingerprint", "importSource")
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "!": operator.ne}


class Failure(Exception):
    def __init__(self, code, message, status=400):
        super().__init__(message)
        self.code, self.status = code, status


class Thrown(Exception):
    """An exception inside Lexicon, which old versions send as HTTP 200."""


def number_matches(value, text, whole_part):
    if match := re.fullmatch(r"([\d.]+)([-~])([\d.]+)", text):
        return float(match[1]) <= value <= float(match[3]) and (match[2] == "-" or value < float(match[3]))
    if not (match := re.fullmatch(r"([<>]=?|!)?([\d.]+)", text)):
        return False  # two comparisons in one string among them
    if match[1]:
        return COMPARISONS[match[1]](value, float(match[2]))
    return float(match[2]) in (value, int(value) if whole_part else value)


def date_matches(value, text):
    day, wanted = (value or "")[:10], text.lstrip("<>=")
    return day >= wanted if text[0] == ">" else "" < day < wanted if text[0] == "<" else day == wanted


def tags_match(held, text, old):
    if text.lower() == "none":
        return not old and not held
    terms = [term.strip() for term in text.removeprefix("~").split(",")]
    met = [(term[1:] not in held) if term.startswith("!") else term in held for term in terms]
    return all(met) if text.startswith("~") else any(met)


def wheel_text(key):
    """Camelot as Open Key."""
    match = re.fullmatch(r"(\d+)([AB])", key := key.upper())
    return f"{(int(match[1]) + 4) % 12 + 1}{'MD'[match[2] == 'B']}" if match else key


def field_matches(track, name, wanted, labels, old):
    text = str(wanted)
    if old and name == "id" and isinstance(wanted, int):
        raise Thrown("value.trim is not a function")
    if wanted is None or (old and name in IGNORED_WHEN_OLD):
        return True
    if name == "id":
        return str(track["id"]) in text.split(",")
    if name == "key":
        return wheel_text(track["key"]) == wheel_text(text)
    if name in TEXTS:
        return not track[name] if text.lower() == "none" else text.lower() in track[name].lower()
    if name in NUMBERS:
        return number_matches(track[name] / (1e6 if name == "sizeBytes" else 1), text, name == "bpm")
    if name in DATES:
        return date_matches(track[name], text)
    if name == "tags":
        return tags_match({labels.get(tag) for tag in track["tags"]}, text, old)
    if name == "fileType" and not old:
        return track["location"].lower().endswith(f".{text.lower()}")
    raise Failure(5, f"'{name}' is not allowed")


def matches(track, filter, labels, old):
    return all(field_matches(track, name, wanted, labels, old) for name, wanted in filter.items())

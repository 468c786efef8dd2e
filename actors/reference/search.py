"""Finding the passages that answer a query."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from backline.actors.runtime.paging import REPLY_CHARACTERS, page_of
from backline.actors.runtime.wording import nearest

from .pages import Passage, entries, generated, sections

MOST_WORDS = 40
MOST_RANKED = 8
MOST_NAMED = 20
# The rest of a reply is for the titles of the passages.
ROOM_FOR_PASSAGES = REPLY_CHARACTERS * 7 // 8
# Some of these are also names of functions, but in a question they are only words.
FILLER = frozenset(
    ["a", "an", "and", "do", "for", "how", "i", "in", "is", "of", "on", "or", "the", "to", "with"]
)


@dataclass(frozen=True)
class Found:
    shown: list[Passage]
    more: list[str]
    undocumented: list[str]  # in Strudel, with no entry
    nearest: list[str]


def stems(text: str) -> list[str]:
    """`lpEnv`, `low-pass` and `filters` should match `env`, `lowpass` and `filter`."""
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", text)
    words += [joined.replace("-", "") for joined in re.findall(r"\w+-\w+", text)]
    return [re.sub(r"(?<=...)(ing|ed|ers?|es|e|s)$", "", word.lower()) for word in words]


@cache
def counted() -> list[tuple[Passage, Counter[str]]]:
    """A word in a title counts as several."""
    return [
        (passage, Counter(stems(passage.summary) + 4 * stems(" ".join(passage.names) or passage.title)))
        for passage in [*entries(), *sections()]
    ]


def ranked(query: str) -> list[Passage]:
    """By Okapi BM25, with its usual constants."""
    wanted = set(stems(query)) - FILLER
    passages = counted()
    usual_length = sum(counts.total() for _, counts in passages) / len(passages)
    holders = {stem: sum(stem in counts for _, counts in passages) for stem in wanted}

    def score(counts: Counter[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * counts.total() / usual_length)
        return sum(
            math.log(1 + len(passages) / holders[stem]) * counts[stem] / (counts[stem] + damping)
            for stem in wanted & counts.keys()
        )

    scores = {passage: score(counts) for passage, counts in passages}
    return sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)


def by_name(word: str) -> list[Passage]:
    """A name that has no entry, such as `setcps` or `sc`, may be shown in a topic."""
    return (
        [entry for entry in entries() if word in entry.names]
        or [entry for entry in entries() if word.lower() in map(str.lower, entry.names)]
        or [section for section in sections() if re.search(rf"\b{word}\(", section.text)][:2]
    )


def search(query: str) -> Found:
    words = re.findall(r"\w+", query[:1000])[:MOST_WORDS]
    named = {word: by_name(word) for word in words}
    undocumented = [word for word in named if not named[word] and word in generated()["names"]]
    by_words = ranked(" ".join(re.findall(r"[\w-]+", query[:1000])[:MOST_WORDS]))
    # A list of names asks for those entries; anything else is a question.
    if all(named[word] or word in undocumented for word in words):
        best = [passage for passages in named.values() for passage in passages] or by_words[:MOST_RANKED]
    else:
        best, undocumented = by_words[:MOST_RANKED], []
    shown = page_of(dict.fromkeys(best), room=ROOM_FOR_PASSAGES, cost=lambda each: len(each.text)).content
    left_out = [passage.title for passage in (*best, *by_words[:MOST_NAMED]) if passage not in shown]
    near = []
    if len(words) == 1 and not named[words[0]] and not undocumented:
        near = nearest(words[0], [name for entry in entries() for name in entry.names])
    return Found(shown, list(dict.fromkeys(left_out)), undocumented, near)

"""What a version changed, in a few words: "bass: lpf 740 to 750", "added lead", "tempo 120 to 128"."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile
from typing import TypeVar

from .outline import Call, Part, parts_of
from .tempo_text import TEMPO_CALL, beats_per_bar

Item = TypeVar("Item")

# Longer code is only compared by its lines, so that no list of versions takes long.
LONGEST_OUTLINED = 20_000
LONGEST_DESCRIPTION = 120
LONGEST_VALUE = 24
MOST_NAMED = 4
MOST_IN_DETAIL = 2
DEFAULT_CYCLES_A_MINUTE = 30
NUMBER = r" ?(\d+\.?\d*|\.\d+) ?"
PLAIN_TEMPO = re.compile(rf"set[cC]p([sm]) ?\({NUMBER}(?:/{NUMBER})?(?:/{NUMBER})?\)")
WORD_OR_SIGN = re.compile(r"-?[\w.#:]+|.")


def describe_change(before: str, after: str) -> str:
    """`before` is empty for a version with no parent."""
    if max(len(before), len(after)) > LONGEST_OUTLINED:
        old, new = set(before.splitlines()), set(after.splitlines())
        count = max(len(old - new), len(new - old), 1)
        return f"changed {count:,} line{'s' * (count > 1)}" if before else "new piece"
    text = "; ".join(phrases_for(before, after)) or "changed only comments, spacing or order"
    return text if len(text) <= LONGEST_DESCRIPTION else f"{text[: LONGEST_DESCRIPTION - 1]}…"


def phrases_for(before: str, after: str) -> list[str]:
    old, new = ([each for each in parts_of(code) if not is_tempo(each)] for code in (before, after))
    pairs, removed, added = pair_up(
        old,
        new,
        lambda part: part,
        lambda part: part.own_name or None,
        lambda part: part.body,
        # Parts with no name are known by how they begin, or else by their sound.
        lambda part: None if part.own_name else tuple(part.calls[:1]),
        lambda part: None if part.own_name else part.name,
    )
    if added and all(part.body.startswith("stack()") for _, part in pairs):
        return [f"new piece: {listed([each.name for each in added if each.name != 'stack'])}".rstrip(": ")]
    named = defaultdict[str, list[str]](list)
    named["added"], named["removed"] = [each.name for each in added], [each.name for each in removed]
    edited = [(was, now) for was, now in pairs if was.body != now.body]
    for was, now in pairs:
        if was.label == now.label:
            continue
        if was.own_name != now.own_name:
            named["renamed"].append(f"{was.name} to {now.name}")
        if was.is_muted != now.is_muted:
            named["muted" if now.is_muted else "unmuted"].append(now.name)
        if was.is_solo != now.is_solo:
            named["soloed" if now.is_solo else "unsoloed"].append(now.name)
    if len(edited) > MOST_IN_DETAIL:
        named["changed"], edited = [now.name for _, now in edited], []
    return [
        *tempo_phrases(before, after),
        *(f"{verb} {listed(names)}" for verb, names in named.items() if names),
        *(f"{now.name}: {describe_calls(was.calls, now.calls)}" for was, now in edited),
    ]


def pair_up(
    old: Sequence[Item], new: Sequence[Item], *keys: Callable[[Item], Hashable]
) -> tuple[list[tuple[Item, Item]], list[Item], list[Item]]:
    """Pairs by each key in turn, unless it is None. Returns the pairs, and what is left of each side."""
    pairs, left, right = {}, dict(enumerate(old)), dict(enumerate(new))
    for key in keys:
        if not (left and right):
            break
        places = defaultdict[Hashable, deque[int]](deque)
        for place, item in left.items():
            places[key(item)].append(place)
        places.pop(None, None)
        for place, item in list(right.items()):
            if matches := places.get(key(item)):
                pairs[place] = (left.pop(matches.popleft()), right.pop(place))
    return [pairs[place] for place in sorted(pairs)], list(left.values()), list(right.values())


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def describe_calls(old: list[Call], new: list[Call]) -> str:
    pairs, removed, added = pair_up(old, new, lambda call: call, lambda call: call[0])
    phrases = [
        *(describe_value(name, was, now) for (name, was), (_, now) in pairs if was != now),
        *(f"added {name} {value if len(value) <= LONGEST_VALUE else ''}" for name, value in added),
        *(f"removed {name or value[:LONGEST_VALUE]}" for name, value in removed),
    ]
    return listed([" ".join(each.split()) for each in phrases]) or "rearranged"


def describe_value(name: str, was: str, now: str) -> str:
    """Of a long value, it gives only the words that differ."""
    if max(len(was), len(now)) > LONGEST_VALUE or not (was and now):
        old, new = WORD_OR_SIGN.findall(was), WORD_OR_SIGN.findall(now)
        for _ in ("from the start", "from the end"):
            same = len([*takewhile(bool, map(str.__eq__, old, new))])
            old, new = old[same:][::-1], new[same:][::-1]
        was, now = "".join(old).strip(), "".join(new).strip()
    if max(len(was), len(now)) > LONGEST_VALUE or not (was or now):
        return f"changed {name}"
    if was and now:
        return f"{name} {was} to {now}"
    return f"{name} gained {now}" if now else f"{name} lost {was}"


def is_tempo(part: Part) -> bool:
    return bool(TEMPO_CALL.match(part.body))


def tempo_of(code: str) -> str:
    """In BPM, unless only running the code could tell. Then it is the call as it is written."""
    cycles_a_minute: float = DEFAULT_CYCLES_A_MINUTE
    if calls := [each.body for each in parts_of(code) if is_tempo(each)]:
        if not (plain := PLAIN_TEMPO.fullmatch(calls[-1])):
            return calls[-1]
        unit, number, *divisors = filter(None, plain.groups())
        cycles_a_minute = float(number) * (60 if unit == "s" else 1)
        for divisor in divisors:
            cycles_a_minute /= float(divisor) or 1
    return f"{round(cycles_a_minute * beats_per_bar(code), 2):g}"


def tempo_phrases(before: str, after: str) -> list[str]:
    was, now = tempo_of(before), tempo_of(after)
    metres = beats_per_bar(before), beats_per_bar(after)
    tempo = [describe_value("tempo", was, now)] if was != now else []
    return tempo + ([f"beats per bar {metres[0]:g} to {metres[1]:g}"] if metres[0] != metres[1] else [])

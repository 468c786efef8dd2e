"""Models and their sounds, as replies."""

import statistics
from collections import Counter
from collections.abc import Sequence

from backline.actors.runtime.messages import Json
from backline.actors.runtime.wording import nearest

from .fields import name_key, unknown
from .model import GROUPS, Model, Patch

PAGE_CHARACTERS = 12_000


def counts(model: Model) -> Json:
    kits = sum(each.bank.drums for each in model.patches)
    tally = {"sounds": len(model.patches) - kits, "kits": kits}
    tally |= {group: len(model.group(group)) for group in reversed(GROUPS)}
    return tally | {"drums": sum(map(len, model.drum_maps.values())), "drum_maps": len(model.drum_maps)}


def categories(model: Model) -> dict[str, int]:
    return Counter(each.category for each in model.patches if each.category)


def names_in(model: Model, offset: int = 0, characters: int = PAGE_CHARACTERS) -> Json:
    """Every name that code can use, with its range; paged, as an imported model can have thousands."""
    rows: list[tuple[str, str, object]] = [
        (group, name, parameter.summary())
        for group in reversed(GROUPS)
        for name, parameter in model.group(group).items()
    ]
    rows += [("drum_map", name, note) for name, note in model.drum_notes().items()]
    rows += [
        ("drum_maps", name, len(drums)) for name, drums in model.drum_maps.items() if len(model.drum_maps) > 1
    ]
    rows += [("categories", name, count) for name, count in categories(model).items()]
    reply: Json = {}
    for index, (heading, name, value) in enumerate(rows[offset:], offset):
        characters -= len(name) + len(str(value)) + 6
        if characters < 0 and reply:
            return reply | {"next_offset": index}
        reply.setdefault(heading, {})[name] = value
    return reply


def sysex_allowed(model: Model) -> Json:
    rules = model.sysex
    return rules.model_dump(mode="json", exclude_defaults=True, exclude={"parts", "gap_ms"})


def as_sent(patch: Patch) -> Json:
    bank = patch.bank
    fields = {
        "name": patch.sound.name,
        "bank_msb": bank.msb,
        "bank_lsb": bank.lsb,
        "program": patch.sound.program,
    }
    fields |= {"category": patch.category, "kit": bank.drums or None}
    fields |= {"use": patch.label if patch.label != patch.sound.name else None}
    return {key: value for key, value in fields.items() if value is not None}


def search(model: Model, query: str | None, category: str | None, limit: int, offset: int) -> Json:
    patches = model.patches
    if category:
        whole = [each for each in patches if name_key(category) == name_key(each.category or "")]
        patches = whole or [each for each in patches if name_key(category) in name_key(each.category or "")]
        if not patches:
            raise unknown(f"{model.name} has no category", category, categories(model))
    query = query or ""
    words = [name_key(word) for word in query.split()]

    def has_words(text: str) -> bool:
        folded = name_key(text)
        return all(word in folded for word in words)

    found = [each for each in patches if has_words(f"{each.label} {each.category or ''}")]
    found.sort(key=lambda each: (name_key(each.sound.name) != name_key(query), not has_words(each.label)))
    reply: Json = {"sounds": [as_sent(each) for each in found[offset : offset + limit]], "total": len(found)}
    if offset + limit < len(found):
        reply["next_offset"] = offset + limit
    if not found:
        reply["nearest"] = nearest(query, (each.label for each in patches))
    return reply


def lateness(microseconds: Sequence[int]) -> Json:
    ordered = sorted(microseconds)
    p99 = ordered[int(0.99 * len(ordered))]
    return {"median": statistics.median_low(ordered) / 1000, "p99": p99 / 1000, "notes": len(ordered)}

"""Cakewalk's .ins files. One file may define several instruments."""

import re
from collections import defaultdict

from backline.actors.runtime.messages import Json, Refusal

from .draft import Draft

PATCHES, NOTES, CONTROLS, INSTRUMENTS = (
    "patch names",
    "note names",
    "controller names",
    "instrument definitions",
)
# Cakewalk's own lists, which are only numbers.
NUMBERS_ONLY = ("0..127", "1..128")
BOTH, MSB_ONLY, LSB_ONLY = "0", "1", "2"
LEADING_NUMBER = re.compile(r"(\d+)[-\s:]+(?=\S)")

Sections = dict[str, dict[str, dict[str, str]]]


def parse(text: str) -> Sections:
    sections: Sections = defaultdict(dict)
    section, entries = "", None
    for line_number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("."):
            section, entries = line[1:].partition(";")[0].strip().casefold(), None
        elif line.startswith("[") and "]" in line:
            entries = sections[section].setdefault(line[1 : line.rindex("]")].strip(), {})
        elif line.strip("\x1a") and not line.startswith(";"):
            key, equals, value = line.partition("=")
            if entries is None or not equals:
                raise Refusal(
                    f"Line {line_number} is neither a heading nor a name=value under one: {line[:60]!r}."
                )
            entries["".join(key.casefold().split())] = value.strip()
    return sections


def without_numbers(names: dict[int, str]) -> dict[int, str]:
    """Takes off the number that some lists repeat in front of every name."""
    leads = {which: LEADING_NUMBER.match(name) for which, name in names.items()}
    if all(lead and int(lead[1]) - which in (0, 1) for which, lead in leads.items()):
        return {which: LEADING_NUMBER.sub("", name, count=1) for which, name in names.items()}
    return names


class Definition:
    def __init__(self, sections: Sections, name: str) -> None:
        self._sections = sections
        self._draft = Draft(name)
        self._entries = self._inherited(INSTRUMENTS, name)

    def _inherited(self, section: str, name: str) -> dict[str, str]:
        entries: dict[str, str] = {}
        seen = set(NUMBERS_ONLY)
        base: str | None = name
        while base and base not in seen:
            seen.add(base)
            if base not in self._sections[section]:
                self._draft.remarks[f"The list {base!r} is named but not defined"] = 1
            own = self._sections[section].get(base, {})
            entries, base = own | entries, own.get("basedon")
        return entries

    def _names(self, section: str, name: str | None) -> dict[int, str]:
        entries = self._inherited(section, name) if name else {}
        return without_numbers(
            dict(sorted((int(key), each) for key, each in entries.items() if key.isdecimal()))
        )

    def _for_sound(self, kind: str, bank: str, program: int) -> str | None:
        places = (f"{bank},{program}", f"{bank},*", f"*,{program}", "*,*")
        return next(filter(None, (self._entries.get(f"{kind}[{place}]") for place in places)), None)

    def _drum_map(self, title: str | None) -> str | None:
        if title and title not in self._draft.content.get("drum_maps", {}):
            for note, name in self._names(NOTES, title).items():
                self._draft.add_drum(title, name, {"note": note})
        return title if title in self._draft.content.get("drum_maps", {}) else None

    def _read_bank(self, bank: str, title: str) -> None:
        method, msb, lsb = self._entries.get("bankselmethod", BOTH), None, None
        names = self._names(PATCHES, title)
        if bank != "*":
            high, low = divmod(int(bank), 128)
            if method not in (BOTH, MSB_ONLY, LSB_ONLY):
                self._draft.remarks["Left out: sounds whose bank is selected by a program change"] += len(
                    names
                )
                return
            msb, lsb = {BOTH: (high, low), MSB_ONLY: (high or low, None), LSB_ONLY: (None, low)}[method]
        for program, name in names.items():
            sound: Json = {"name": name, "program": program, "category": title}
            sound["drum_map"] = self._drum_map(self._for_sound("key", bank, program))
            self._draft.add_sound(sound, msb, lsb, self._for_sound("drum", bank, program) == "1")

    def read(self) -> Draft:
        draft = self._draft
        # The plainest kit goes first, which makes it the default.
        maps = [title for key, title in self._entries.items() if key.startswith("key[")]
        for title in sorted(maps, key=lambda each: "standard" not in each.casefold()):
            self._drum_map(title)
        for key, title in self._entries.items():
            if bank := re.fullmatch(r"patch\[(\d+|\*)\]", key):
                self._read_bank(bank[1], title)
        for which, name in self._names(CONTROLS, self._entries.get("control")).items():
            draft.add_parameter("controls", name, which, {"cc": which})
        for kind in ("rpn", "nrpn"):
            for which, name in self._names(f"{kind} names", self._entries.get(kind)).items():
                draft.add_parameter("tone", name, which, {kind: divmod(which, 128)})
        if self._entries.get("drum[*,*]") == "1":
            draft.content["drum_channels"] = [10]
        return draft


def read_cakewalk(text: str) -> list[Draft]:
    sections = parse(text)
    if not sections[INSTRUMENTS]:
        raise Refusal("It has no .Instrument Definitions, so it defines no instrument.")
    return [Definition(sections, name).read() for name in list(sections[INSTRUMENTS])]

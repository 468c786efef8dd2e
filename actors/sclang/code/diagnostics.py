"""Making sense of what sclang's compiler prints."""

import re
from bisect import bisect_left

from backline.actors.runtime.messages import Json, Refusal

from .source import Region, Source
from .tokens import fault

LOCATED = re.compile(
    r"^ERROR: (?P<reason>.*)\n  in (?:file '(?P<file>.*)'|interpreted text)\n"
    r"  line (?P<line>\d+) char (?P<byte>\d+)",
    re.MULTILINE,
)
# A duplicate class, or one whose superclass is missing, is followed by its files and no line.
UNLOCATED = re.compile(r"^ERROR: (?P<reason>.*?) ?\n(?:/.*\n)*?(?P<file>/.*)$(?!\n/)", re.MULTILINE)


def first_error(output: str) -> str | None:
    found = re.search("^ERROR: (.*)", output, re.MULTILINE)
    return found[1] if found else None


def parse_error(source: Source, region: Region, output: str) -> Refusal:
    """sclang gives the end of the token, in bytes from the region's start. People want its beginning."""
    found = LOCATED.search(output)
    if not found:
        return fault(source.text, region.start, first_error(output) or "this region does not compile")
    lines = source.text[region.start :].split("\n", int(found["line"]))[: int(found["line"])]
    # A token that ends its line is said to end at 0.
    upto = lines.pop().encode()[: int(found["byte"]) or None].decode(errors="ignore")
    end = region.start + sum(len(line) + 1 for line in lines) + len(upto)
    token = source.tokens[max(bisect_left(source.tokens, end, key=lambda each: each.start) - 1, 0)]
    reason = found["reason"]
    if token.text[0].isupper():
        reason = reason.replace("Class not defined", f"Class '{token.text[:80]}' not defined")
    return fault(source.text, token.start, reason)


def library_error(output: str, advice: str) -> Refusal:
    output = output[max(output.find("ERROR: "), 0) :]
    reason, place = first_error(output) or "no reason given", ""
    details: Json = {}
    if found := LOCATED.match(output):
        details = {"file": found["file"], "line": int(found["line"])}
        place = f" in {found['file']}, line {found['line']}"
    elif found := UNLOCATED.match(output):
        details, place = {"file": found["file"]}, f" in {found['file']}"
    elif found := re.search(r"Meta_(\w+):initClass$", output, re.MULTILINE):
        place = f" in {found[1]}.initClass"
    return Refusal(
        f"The class library is broken{place}: {reason.strip().rstrip('.')}. {advice}",
        text=output[:3000],
        **details,
    )

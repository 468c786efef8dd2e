"""Reading sclang code as people write it: the faults that sclang lets pass, and regions."""

import re
from dataclasses import dataclass

from backline.actors.runtime.messages import Refusal

from .limits import MOST_REGIONS, check_region, limited_tokens
from .tokens import Token, fault

LONGEST_CODE_BYTES = 2 << 20
# sclang silently cuts a literal at 8188 bytes. A piece of this many characters is always shorter.
STRING_PIECE = re.compile(r"(?:\\.|[^\\]){1,1600}", re.DOTALL)
LONGEST_STRING_BYTES = 8000

CLOSER = {"(": ")", "[": "]", "{": "}"}
VALUES = ("string", "symbol", "char", "name", "number")
DECLARATIONS = ("var", "arg")


@dataclass(frozen=True)
class Region:
    """A part that sclang compiles by itself, and where it starts in the whole."""

    code: str
    start: int


class Source:
    """Raises a `Refusal` with line and column for code that cannot be right."""

    def __init__(self, text: str) -> None:
        if len(text.encode(errors="replace")) > LONGEST_CODE_BYTES:
            raise Refusal(f"sclang code may have at most {LONGEST_CODE_BYTES >> 20} MB. Send it in parts.")
        self.text = text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
        if unsendable := re.search("[\0\ud800-\udfff]", text):
            raise fault(text, unsendable.start(), f"sclang cannot read the character {unsendable[0]!a}")
        self.tokens = limited_tokens(text)
        self.words = {token.text for token in self.tokens if token.kind == "name"}
        self.closer_of = self._pair_brackets()
        if len(spans := self._spans()) > MOST_REGIONS:
            reason = f"one call takes at most {MOST_REGIONS:,} regions or lines with no ';'. Send it in parts"
            raise fault(text, self.tokens[spans[MOST_REGIONS][0]].start, reason)
        for first, last in spans:
            check_region(text, self.tokens[first:last])
        self.regions = [self._region(first, last) for first, last in spans]

    @property
    def calls_function(self) -> bool:
        """Whether it has a call such as `~start.()`."""
        return any(self.tokens[index - 1].text == "." for index in self.closer_of if index)

    def _pair_brackets(self) -> dict[int, int]:
        closer_of, opened = {}, []
        for index, token in enumerate(self.tokens):
            if token.kind == "open":
                opened.append(index)
            elif token.kind == "close":
                expected = CLOSER[self.tokens[opened[-1]].text] if opened else None
                if token.text != expected:
                    reason = f"expected '{expected}' before" if expected else "nothing was opened for"
                    raise fault(self.text, token.start, f"syntax error, {reason} this '{token.text}'")
                closer_of[opened.pop()] = index
            elif token.text == "^":
                reason = "^ returns from a method, and this is not one. Use block { |exit| exit.(value) }"
                raise fault(self.text, token.start, reason)
        if opened:
            token = self.tokens[opened[-1]]
            raise fault(self.text, token.start, f"syntax error, this '{token.text}' is never closed")
        return closer_of

    def _starts_line(self, index: int) -> bool:
        if not 0 < index < len(self.tokens):
            return True
        return self.text.find("\n", self.tokens[index - 1].end, self.tokens[index].start) >= 0

    def _declares(self, index: int) -> bool:
        return self.tokens[index].text == "(" and self.tokens[index + 1].text in DECLARATIONS

    def _is_block(self, index: int) -> bool:
        """Whether this is a `( ... )` that stands alone, as those that the IDE evaluates."""
        if self.tokens[index].text != "(":
            return False
        after = self.closer_of[index] + 1
        following = self.tokens[after] if after < len(self.tokens) else Token("mark", ";", 0)
        if following.text == ";":
            return self._declares(index) or self._starts_line(index + 1)
        goes_on = following.kind in ("mark", "key") and following.text not in "#`"
        return not goes_on and (self._declares(index) or self._starts_line(after))

    def _begins_anew(self, index: int) -> bool:
        """Whether a line starts here that could not go on from the line before, which has no `;`."""
        before, token = self.tokens[index - 1], self.tokens[index]
        if before.kind not in (*VALUES, "close") or before.text in DECLARATIONS:
            return False
        if token.text == "(":
            # After a name it may be a call's arguments.
            is_alone = self._starts_line(index + 1) and self._is_block(index)
            return self._starts_line(index) and (before.kind != "name" or is_alone)
        joins_strings = before.kind == token.kind == "string"
        return token.kind in VALUES and not joins_strings and self._starts_line(index)

    def _spans(self) -> list[tuple[int, int]]:
        """Each region's first token and the one after its last."""
        cuts, index, has_variables = [0], 0, False
        while index < len(self.tokens):
            token, after = self.tokens[index], self.closer_of.get(index, index) + 1
            # A cut would put the variables declared so far out of reach.
            may_cut = not has_variables or self._declares(index)
            if may_cut and index > cuts[-1] and self._begins_anew(index):
                cuts.append(index)
            begins = index == cuts[-1] or self.tokens[index - 1].text == ";"
            if may_cut and begins and self._is_block(index):
                cuts += [index, after]
                has_variables = False
                while after < len(self.tokens) and self.tokens[after].text == ";":
                    after += 1
                cuts.append(after)
            has_variables |= token.text in DECLARATIONS
            index = after
        spans = zip(cuts, [*cuts[1:], len(self.tokens)], strict=True)
        return [(first, last) for first, last in spans if first < last and not self._only_ends(first, last)]

    def _only_ends(self, first: int, last: int) -> bool:
        return all(self.tokens[index].text == ";" for index in range(first, last))

    def _region(self, first: int, last: int) -> Region:
        return Region(self.code(first, last), self.tokens[first].start)

    def code(self, first: int, last: int) -> str:
        """The text of these tokens, with each string that is too long for sclang joined from pieces."""
        parts, position = [], self.tokens[first].start
        for token in self.tokens[first:last]:
            if token.kind == "string" and len(token.text.encode()) > LONGEST_STRING_BYTES:
                pieces = '","'.join(STRING_PIECE.findall(token.text[1:-1]))
                parts += [self.text[position : token.start], f'(#["{pieces}"].join)']
                position = token.end
        return "".join(parts) + self.text[position : self.tokens[last - 1].end]


def literal(text: str, quote: str = '"') -> str:
    """`text` as an sclang string or, with single quotes, a symbol."""
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", "\\n") + quote

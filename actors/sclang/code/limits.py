"""The sizes of code at which sclang's compiler crashes, hangs or silently goes wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from .tokens import Token, fault, tokenize

MOST_REGIONS = 5000
# The compiler calls itself once for each statement and each operator. It runs out of stack before 100,000.
MOST_STEPS = 20_000
# It counts a call's arguments and a function's variables in one byte.
MOST_ARGUMENTS = 255
# It takes 256 functions in one, besides those that it inlines, and prints a long error for each further one.
MOST_FUNCTIONS = 1000

TOO_LONG = (
    f"sclang cannot compile over {MOST_STEPS:,} statements or operators in one region. "
    "Split the code into several ( ... ) regions, or send it in parts"
)
TOO_MANY_ARGUMENTS = f"sclang takes at most {MOST_ARGUMENTS} arguments or variables here. Use an array"
TOO_MANY_FUNCTIONS = "sclang cannot compile so many functions in one region. Split the code into several"


@dataclass(slots=True)
class Bracket:
    """What has been counted since a bracket opened. An item ends at a comma or a semicolon."""

    counts_arguments: bool
    function: "Bracket | None" = None  # the enclosing function, if this is not one itself
    statements: int = 0
    arguments: int = 1
    functions: int = 0
    steps: int = 0  # in this item
    deepest_inside: int = 0  # of the brackets in this item
    deepest_item: int = 0

    @property
    def depth(self) -> int:
        return self.statements + max(self.deepest_item, self.steps + self.deepest_inside)


def takes_arguments(before: Token | None, opening: Token, after: Token) -> bool:
    """Unlike a call or an index, a literal collection or event may be of any length."""
    if opening.text == "{" or after.text in ("var", "arg"):
        return True
    if before is None or (opening.text == "[" and before.text[0].isupper()):
        return False
    return before.kind in ("name", "close") or before.text == "."


def limited_tokens(text: str) -> list[Token]:
    """Refuses too many statements at once, because reading megabytes to the end takes seconds."""
    tokens, statements = [], [0]
    for token in tokenize(text):
        tokens.append(token)
        if token.kind == "open":
            statements.append(0)
        elif token.kind == "close" and len(statements) > 1:
            statements.pop()
        elif token.text == ";":
            statements[-1] += 1
            if statements[-1] > MOST_STEPS:
                raise fault(text, token.start, TOO_LONG)
    return tokens


def check_region(text: str, tokens: Sequence[Token]) -> None:
    """Refuses a region that is too large for the compiler. Its brackets must be balanced."""
    opened = [inside := Bracket(counts_arguments=True)]
    for index, token in enumerate(tokens):
        if token.kind == "open":
            function = inside.function or inside
            function.functions += token.text == "{"
            if function.functions > MOST_FUNCTIONS:
                raise fault(text, token.start, TOO_MANY_FUNCTIONS)
            inside.steps += 1
            is_call = takes_arguments(tokens[index - 1] if index else None, token, tokens[index + 1])
            opened.append(inside := Bracket(is_call, None if token.text == "{" else function))
        elif token.kind == "close":
            depth, inside = opened.pop().depth, opened[-1]
            inside.deepest_inside = max(inside.deepest_inside, depth)
        elif token.text in (",", ";"):
            inside.deepest_item = inside.depth - inside.statements
            inside.steps = inside.deepest_inside = 0
            inside.statements += token.text == ";"
            inside.arguments = inside.arguments + 1 if token.text == "," else 1
        elif token.kind in ("mark", "key"):
            inside.steps += 1
            inside.arguments += token.kind == "key" and inside.function is not None
        else:
            continue
        if inside.depth > MOST_STEPS:
            raise fault(text, token.start, TOO_LONG)
        if inside.counts_arguments and inside.arguments > MOST_ARGUMENTS:
            raise fault(text, token.start, TOO_MANY_ARGUMENTS)

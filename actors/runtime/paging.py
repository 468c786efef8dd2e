"""Cutting a long answer into replies that a client can take."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from .messages import Json

# A reply is at most about 20,000 characters, and news may ride on it.
REPLY_CHARACTERS = 19_000

Item = TypeVar("Item")
Content = TypeVar("Content")


@dataclass(frozen=True)
class Paged(Generic[Content]):
    content: Content
    next_offset: int | None

    @property
    def more(self) -> Json:
        """The field that tells a client where the next call goes on. It is left out of the last page."""
        return {} if self.next_offset is None else {"next_offset": self.next_offset}


def size(value: object) -> int:
    """The characters that a value takes in a reply, with the comma after it."""
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)) + 1


def page_of(
    rest: Iterable[Item],
    offset: int = 0,
    limit: int | None = None,
    *,
    room: int = REPLY_CHARACTERS,
    cost: Callable[[Item], int] = size,
) -> Paged[list[Item]]:
    """As many items as fit, and at least one. `rest` begins at `offset`, and is read lazily."""
    items: list[Item] = []
    for item in rest:
        room -= cost(item)
        if len(items) == limit or (room < 0 and items):
            return Paged(items, offset + len(items))
        items.append(item)
    return Paged(items, None)


def page_of_text(text: str, offset: int = 0, *, room: int = REPLY_CHARACTERS) -> Paged[str]:
    end = offset + room
    return Paged(text[offset:end], end if end < len(text) else None)

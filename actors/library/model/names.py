"""Tags, categories and playlists, and finding the one that a name means. Nothing here guesses."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeVar

from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.wording import nearest

Kind = Literal["folder", "playlist", "smartlist"]
CANDIDATES_SHOWN = 20


class Named(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> str: ...


Item = TypeVar("Item", bound=Named)


@dataclass(frozen=True)
class Label:
    """A tag, whose path is `Category/Label`, or a category."""

    id: int
    name: str
    path: str
    category_id: int | None = None


@dataclass(frozen=True)
class Playlist:
    id: int
    name: str
    path: str
    kind: Kind
    parent_id: int | None
    track_ids: Sequence[int] | None = ()  # a file's own entries; None where the file does not hold them

    def shown(self) -> Json:
        return {name: getattr(self, name) for name in ("id", "name", "path", "kind", "parent_id")}


def trimmed(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def trimmed_path(text: str) -> str:
    return "/".join(trimmed(part) for part in text.split("/"))


def pick(what: str, wanted: object, items: Sequence[Item], path_first: bool = False) -> Item:
    """A number is an id. Text is a name or a path, exactly, and then without case if only one fits."""
    if isinstance(wanted, int) and not isinstance(wanted, bool):
        if found := [item for item in items if item.id == wanted]:
            return found[0]
        raise Refusal(f"There is no {what} with id {wanted}.")
    if not isinstance(wanted, str):
        raise Refusal(f"A {what} is given by its id or its name, not as {str(wanted)[:60]}.")
    ways: list[tuple[str, Callable[[str], str]]] = [("name", str), ("name", trimmed), ("path", trimmed_path)]
    for case in (str, str.casefold):
        for attribute, tidy in [ways[-1], *ways[:-1]] if path_first else ways:
            sought = case(tidy(wanted))
            found = [item for item in items if case(tidy(getattr(item, attribute))) == sought]
            if len(found) == 1:
                return found[0]
            if found:
                raise Refusal(
                    f"{wanted[:100]!r} fits more than one {what}. Give the id of the one you mean.",
                    candidates=[{"id": item.id, "path": item.path} for item in found[:CANDIDATES_SHOWN]],
                )
    known = [text for item in items for text in (item.name, item.path)]
    none = "" if items else " This library has none."
    raise Refusal(f"There is no {what} {wanted[:100]!r}.{none}", nearest=nearest(wanted, known))


@dataclass
class Taxonomy:
    categories: Sequence[Label] = ()
    tags: Sequence[Label] = ()
    labels: dict[int, str] = field(init=False)

    def __post_init__(self) -> None:
        self.labels = {tag.id: tag.name for tag in self.tags}

    def ids_of(self, names: Iterable[object]) -> list[int]:
        return list(dict.fromkeys(pick("tag", name, self.tags).id for name in names))

    def labels_of(self, ids: Iterable[int]) -> list[str | int]:
        return [self.labels.get(tag_id, tag_id) for tag_id in ids]


def pick_playlist(wanted: object, playlists: Sequence[Playlist]) -> Playlist:
    if isinstance(wanted, str) and wanted.isdecimal() and all(each.name != wanted for each in playlists):
        wanted = int(wanted[:18])
    return pick("playlist", wanted, playlists, path_first=True)

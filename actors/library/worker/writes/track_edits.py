"""The fields of a track that can be written, and writing them."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from backline.actors.library.model.keys import require_key
from backline.actors.library.model.tracks import COLORS, NUMBERS, SCORES, WORDS, field_named
from backline.actors.library.sources.lexicon import as_track
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.wording import explain

from ..library import Library
from ..replies import SHORTENED
from .changes import State, Subject


def known_color(name: str) -> str:
    if name and name not in COLORS:
        raise ValueError(f"the colours are {', '.join(COLORS)}")
    return name


def known_key(text: str) -> str:
    if text:
        require_key(text)
    return text


Color = Annotated[str, AfterValidator(known_color)]
EDITABLE: dict[str, Any] = {
    **dict.fromkeys(WORDS, Annotated[str, Field(max_length=10_000)]),
    **dict.fromkeys(SCORES, Annotated[int, Field(ge=0, le=10)]),
    **dict.fromkeys(("trackNumber", "playCount"), Annotated[int, Field(ge=0, le=1_000_000)]),
    "rating": Annotated[int, Field(ge=0, le=5)],
    "year": Annotated[int, Field(ge=0, le=9999)],
    "key": Annotated[str, AfterValidator(known_key)],
    "color": Color,
}
CHECKS = {name: TypeAdapter[Any](kind) for name, kind in EDITABLE.items()}


def checked_edits(edits: Json) -> Json:
    """Strict, since Lexicon reads the text `+1` as a relative change, which a retry would make twice."""
    checked = {}
    for given, value in edits.items():
        name = field_named(given, EDITABLE)
        if value is None:
            raise Refusal(f'{name}: null could mean leave or clear. Leave it out, or clear it with "" or 0.')
        if isinstance(value, str) and SHORTENED.search(value):
            raise Refusal(
                f"{name} was shortened for a list, and would lose its end. get_track gives it whole."
            )
        try:
            checked[name] = CHECKS[name].validate_python(value, strict=True)
        except ValidationError as error:
            raise Refusal(f"{name}: {explain(error)}.") from None
    return checked


def identity(track: Json) -> Json:
    """Importing a library anew reuses the ids. It is the same track if either of these still matches."""
    return {
        "location": track.get("location"),
        "recording": [track.get("artist"), track.get("title"), track.get("duration"), track.get("dateAdded")],
    }


class TrackFields(Subject):
    kind = "track"

    @classmethod
    def of(cls, library: Library, track: Json, fields: Iterable[str]) -> "TrackFields":
        return cls(library, {"id": track["id"], "fields": list(fields), "identity": identity(track)})

    async def restorable(self, current: State, earlier: State) -> State:
        """A deleted tag's id may have gone to a new tag, so one that comes back must still have its label."""
        assert current and earlier
        for tag in set(earlier.get("tags", ())) - set(current.get("tags", ())):
            if self.lexicon.known_tags.labels.get(tag) != self.ref["labels"].get(str(tag)):
                raise Refusal("One of its tags has been deleted or renamed since.")
        return earlier

    def state_of(self, track: Json) -> Json:
        self.lexicon.show_at_once(track)
        labels = self.lexicon.known_tags.labels
        seen = {str(tag): labels[tag] for tag in track.get("tags") or () if tag in labels}
        self.ref["labels"] = seen | self.ref.get("labels", {})
        return {
            name: sorted(track.get(name) or ())
            if name == "tags"
            else track.get(name) or (0 if name in NUMBERS else "")
            for name in self.ref["fields"]
        }

    async def read(self) -> State:
        track = await self.lexicon.track(self.ref["id"])
        if all(mark != self.ref["identity"][name] for name, mark in identity(track).items()):
            raise Refusal("This id now belongs to another track.")
        return self.state_of(track)

    async def write(self, current: State, wanted: State) -> State:
        assert current and wanted
        api, track_id = self.lexicon.api, self.ref["id"]
        edits = {name: value for name, value in wanted.items() if value != current[name]}
        if "location" in edits:
            # Undoing a relink puts back a path at which there is no file.
            body = {"id": track_id, "location": edits["location"], "checkFileExists": False}
            reply = await api.call("PATCH", "/track/location", body)
        else:
            edits |= {"color": None} if edits.get("color") == "" else {}
            reply = await api.call("PATCH", "/track", {"id": track_id, "edits": edits})
        # Old versions only echo the request.
        return self.state_of(
            as_track(reply["track"]) if "track" in reply else await self.lexicon.track(track_id)
        )

    def took(self, wanted: State, stored: State) -> bool:
        return stored == wanted or self.ref["fields"] == ["location"]  # Lexicon respells paths

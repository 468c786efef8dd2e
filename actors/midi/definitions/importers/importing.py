"""From a definition file to saved models: all of them, or none."""

import json
from collections.abc import Mapping
from pathlib import Path

from backline.actors.runtime.messages import Refusal

from ..fields import name_key, unknown
from ..model import Model
from ..model_store import ModelStore, validated
from .cakewalk import read_cakewalk
from .draft import Draft, slug
from .guide import read_guide
from .midnam import read_midnam

LARGEST_FILE = 20_000_000
TEXT_READERS = {".ins": read_cakewalk, ".csv": read_guide, ".tsv": read_guide}


def read_drafts(path: Path, encoding: str | None) -> list[Draft]:
    suffix = path.suffix.casefold()
    if suffix not in (".midnam", ".xml", *TEXT_READERS):
        raise Refusal("Backline reads MIDNAM (.midnam), Cakewalk (.ins) and MIDI Guide (.csv) files.")
    if path.stat().st_size > LARGEST_FILE:
        raise Refusal(f"It is larger than {LARGEST_FILE // 1_000_000} MB.")
    data = path.read_bytes()
    if suffix not in TEXT_READERS:
        return read_midnam(data)
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except (UnicodeDecodeError, LookupError) as error:
        raise Refusal(f"{error}. Save it as UTF-8, or name its encoding, as in --encoding cp1252.") from None
    return TEXT_READERS[suffix](text)


def import_file(
    path: Path,
    models: ModelStore,
    model_id: str | None = None,
    instrument: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> list[tuple[Model, Mapping[str, int]]]:
    """Gives each saved model with the remarks on it. With several, `model_id` begins each one's id."""
    drafts = read_drafts(path, encoding)
    if instrument:
        names = [each.name for each in drafts]
        if not (drafts := [each for each in drafts if name_key(each.name) == name_key(instrument)]):
            raise unknown("It has no instrument", instrument, names, f"It has: {', '.join(names)}.")
    imported: dict[str, tuple[Model, Mapping[str, int]]] = {}
    for draft in drafts:
        # A device's drums come in a file beside that of its controls, under the same name.
        only_drums = draft.content.keys() == {"drum_maps"}
        own_id = slug(f"{model_id or ''} {draft.name} {'drums' if only_drums else ''}")
        chosen = model_id if model_id and len(drafts) == 1 else own_id
        identity = {"id": chosen, "name": draft.name, "source": f"Imported from {path.name}"}
        model = validated(draft.content | identity, draft.name)
        if not (model.banks or model.controls or model.tone or model.drum_maps):
            if len(drafts) > 1:
                continue
            raise Refusal(f"It has nothing that Backline can use. {'; '.join(draft.remarks)}".strip())
        models.check_own(model.id)
        if model.id in imported:
            raise Refusal(
                f"Two of its instruments would be {model.id}. Import each with --instrument and --id."
            )
        if model.id in models.paths() and not overwrite:
            raise Refusal(f"There is a model {model.id} already. Give another --id, or --overwrite.")
        imported[model.id] = (model, draft.remarks)
    if not imported:
        raise Refusal("None of its instruments has a sound, a control or a drum.")
    for model, _ in imported.values():
        models.save(model)
    return list(imported.values())

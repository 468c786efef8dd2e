"""Putting stems in a folder that may hold an older version's, and the person's own files."""

import hashlib
from pathlib import Path

import trio

from backline.actors.formats.wav import has_label, write_label
from backline.actors.runtime.claims import Claim, folded
from backline.actors.runtime.messages import Json

MOST_FILES_NAMED = 50


def stem_label(path: Path) -> bytes:
    """It includes the name, so a stem that the person has renamed or copied counts as their own file."""
    return b"Backline stem " + hashlib.sha256(bytes(folded(Path(path.name)))).digest()


def replace_old_stems(claim: Claim, stems: list[Path]) -> list[str]:
    """Labels the new stems and deletes the old ones. Returns the names of the other WAV files."""
    for path in stems:
        write_label(path, stem_label(path))
    others, new = [], set(map(folded, stems))
    for path in sorted(stems[0].parent.iterdir()):
        if claim.may_replace(path) and has_label(path, stem_label(path)):
            path.unlink()
        elif path.suffix.lower() == ".wav" and folded(path) not in new:
            others.append(path.name)
    return others


async def deliver_stems(claim: Claim, drafts: list[Path]) -> Json:
    paths = await claim.deliver_folder(drafts)
    with trio.CancelScope(shield=True):  # or two versions would be left mixed
        others = await trio.to_thread.run_sync(replace_old_stems, claim, paths)
    return {"paths": paths} | ({"other_wavs_kept": others[:MOST_FILES_NAMED]} if others else {})

"""Example code from the reference and from the pinned Strudel's documentation."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.samples import DIRT, DOUGH, DRUMS, GITHUB, recording

WEB = Path(__file__).parents[2] / "web"
REPL_DIRT = ("casio", "crow", "insect", "wind", "jazz", "metal", "east", "space", "numbers")


def blocks(markdown):
    """Each js block as its code and the word after `js`, which names a device that it needs."""
    found = re.findall(r"^```js *(\S*)\n(.*?)\n```", markdown, re.MULTILINE | re.DOTALL)
    return [(code, needs) for needs, code in found]


def pinned_examples():
    """Every example that Strudel documents, served or not, by function name and number."""
    script = """import("./build/reference.mjs").then(async (reference) => console.log(JSON.stringify(
        (await reference.pinnedDocumentation()).map(({ name, examples = [] }) => [name, examples]))))"""
    printed = subprocess.run(["node", "-e", script], cwd=WEB, capture_output=True, check=True).stdout
    examples = {}
    for name, codes in json.loads(printed):
        for code in codes:
            examples[name, sum(known == name for known, _ in examples)] = code
    return examples


def add_example_packs(server):
    """Makes up what the examples download, so that a missing file cannot hide a real failure."""
    audio = recording(DRUMS["sd"])
    server.add_github("switchangel/pad", swpad=audio)
    server.add_github("yaxu/clean-breaks", amen=audio)
    server.files["cdn.freesound.org/previews/132/132051_316502-lq.mp3"] = audio
    server.files[f"{GITHUB}/tidalcycles/dirt-samples/main/rave/AREUREADY.wav"] = audio
    server.files |= dict.fromkeys((f"{DIRT}/808bd/BD0000.WAV", f"{DIRT}/808sd/SD0010.WAV"), audio)
    # Strudel's own REPL loads a part of Dirt-Samples from here.
    server.add_pack(
        f"{DOUGH}/Dirt-Samples.json", DIRT, {name: [(f"{name}.flac", audio)] for name in REPL_DIRT}
    )

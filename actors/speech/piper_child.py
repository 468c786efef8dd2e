"""Piper, in a process of its own: `piper_child VOICE FOLDER download|offline`.

It answers in JSON lines: `percent` while it downloads, then `ready` once loaded and again after each line
`{words, speed, path}` that it has rendered. After `error` it ends.
"""

import json
import os
import re
import sys
import textwrap
import wave
from pathlib import Path
from typing import Any

REPOSITORY = "rhasspy/piper-voices"
# Memory grows faster than a sentence: 150 words with no full stop take a gigabyte.
LONGEST_PHRASE = 200
PAUSE_SECONDS = 0.2


def say(**answer: object) -> None:
    print(json.dumps(answer), flush=True)


def fetch(voice: str, ending: str, folder: str, may_download: bool) -> str:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": False, "mininterval": 1})  # type: ignore[no-untyped-call]

        def display(self, *_: object, **__: object) -> None:
            if self.total and ending == ".onnx":
                say(percent=round(100 * self.n / self.total))

    language, speaker, quality = voice.split("-")
    file = f"{language.split('_')[0]}/{language}/{speaker}/{quality}/{voice}{ending}"
    if (kept := Path(folder, file)).exists():
        return str(kept)
    if not may_download:
        raise ConnectionError("it is not downloaded, and download = false under [samples] in config.toml")
    say(percent=0)
    return str(hf_hub_download(REPOSITORY, file, local_dir=folder, token=False, tqdm_class=Progress))


def phrases(words: str) -> list[str]:
    sentences = re.split(r"(?<=[.!?])\s+", words)
    return [phrase for sentence in sentences for phrase in textwrap.wrap(sentence, LONGEST_PHRASE)]


def serve(name: str, folder: str, may_download: bool) -> None:
    config, model = (fetch(name, ending, folder, may_download) for ending in (".onnx.json", ".onnx"))
    from piper import PiperVoice, SynthesisConfig

    voice = PiperVoice.load(model, config, download_dir=folder)
    list(voice.synthesize("Ready."))  # the first sentence also loads the phonemes
    say(ready=True)
    rate = voice.config.sample_rate
    for line in sys.stdin:
        order = json.loads(line)
        pace = SynthesisConfig(length_scale=voice.config.length_scale / order["speed"])
        chunks = [chunk for each in phrases(order["words"]) for chunk in voice.synthesize(each, pace)]
        with wave.open(order["path"], "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            pause = bytes(2 * round(rate * PAUSE_SECONDS / order["speed"]))
            file.writeframes(pause.join(chunk.audio_int16_bytes for chunk in chunks))
        say(ready=True)


if __name__ == "__main__":
    # Both libraries report their use unless told otherwise before they are imported.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    os.nice(5)  # it takes every core, and the music comes first
    try:
        serve(sys.argv[1], sys.argv[2], sys.argv[3] == "download")
    except Exception as error:
        say(error=" ".join(str(error).split())[:300] or type(error).__name__)

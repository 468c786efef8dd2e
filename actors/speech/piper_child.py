"""Piper, as a worker. It is asked to `load` a voice, and then to `render` each announcement."""

import os
import re
import textwrap
import wave
from pathlib import Path
from typing import Any

from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.worker_child import Daemon

REPOSITORY = "rhasspy/piper-voices"
# Memory use grows steeply with the length of a sentence: 150 words with no full stop take a gigabyte.
LONGEST_PHRASE = 200
PAUSE_SECONDS = 0.2


def fetch(daemon: Daemon, voice: str, ending: str, folder: str, may_download: bool) -> str:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": False, "mininterval": 1})  # type: ignore[no-untyped-call]

        def display(self, *_: object, **__: object) -> None:
            if self.total and ending == ".onnx":
                daemon.notify(percent=round(100 * self.n / self.total))

    language, speaker, quality = voice.split("-")
    file = f"{language.split('_')[0]}/{language}/{speaker}/{quality}/{voice}{ending}"
    if (kept := Path(folder, file)).exists():
        return str(kept)
    if not may_download:
        raise ConnectionError("it is not downloaded, and download = false under [samples] in config.toml")
    daemon.notify(percent=0)
    return str(hf_hub_download(REPOSITORY, file, local_dir=folder, token=False, tqdm_class=Progress))


def phrases(words: str) -> list[str]:
    sentences = re.split(r"(?<=[.!?])\s+", words)
    return [phrase for sentence in sentences for phrase in textwrap.wrap(sentence, LONGEST_PHRASE)]


class Speaker:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    def load(self, name: str, folder: str, may_download: bool) -> None:
        try:
            config = fetch(self._daemon, name, ".onnx.json", folder, may_download)
            model = fetch(self._daemon, name, ".onnx", folder, may_download)
            from piper import PiperVoice

            self._voice = PiperVoice.load(model, config, download_dir=folder)
            list(self._voice.synthesize("Ready."))  # the first sentence also loads the phonemes
        except Exception as error:  # the two libraries raise many kinds, for no network or a damaged file
            raise Refusal(" ".join(str(error).split())[:300] or type(error).__name__) from None

    def render(self, words: str, speed: float, path: str) -> None:
        from piper import SynthesisConfig

        rate = self._voice.config.sample_rate
        pace = SynthesisConfig(length_scale=self._voice.config.length_scale / speed)
        chunks = [chunk for each in phrases(words) for chunk in self._voice.synthesize(each, pace)]
        pause = bytes(2 * round(rate * PAUSE_SECONDS / speed))
        try:
            with open(path, "wb") as file, wave.open(file, "wb") as writer:
                writer.setparams((1, 2, rate, 0, "NONE", ""))
                writer.writeframes(pause.join(chunk.audio_int16_bytes for chunk in chunks))
        except OSError as error:  # also after a stop, which removes the announcement's folder
            raise Refusal(f"its file could not be written ({error.strerror}).") from None


if __name__ == "__main__":
    # Both libraries report their use unless told otherwise before they are imported.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    os.nice(5)  # it takes every core, and the music comes first
    daemon = Daemon()
    speaker = Speaker(daemon)
    daemon.serve(speaker.load, speaker.render)

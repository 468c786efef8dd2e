"""config.toml. Each actor's package defines its own section."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from backline.actors.ear.settings import AudioSettings
from backline.actors.library.settings import LexiconSettings, LibrarySettings
from backline.actors.midi.settings import MidiSettings
from backline.actors.page.settings import PageSettings
from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.settings import Section
from backline.actors.runtime.wording import explain, nearest
from backline.actors.samples.settings import SamplesSettings
from backline.actors.sclang.settings import SuperColliderSettings
from backline.actors.show.settings import ShowSettings
from backline.actors.speech.settings import SpeechSettings

from . import paths


class LogSettings(Section):
    level: Literal["debug", "info", "warning", "error"] = "info"


class Settings(Section):
    page: PageSettings = PageSettings()
    samples: SamplesSettings = SamplesSettings()
    supercollider: SuperColliderSettings = SuperColliderSettings()
    midi: MidiSettings = MidiSettings()
    library: LibrarySettings = LibrarySettings()
    lexicon: LexiconSettings = LexiconSettings()
    audio: AudioSettings = AudioSettings()
    speech: SpeechSettings = SpeechSettings()
    show: ShowSettings = ShowSettings()
    log: LogSettings = LogSettings()


def settings_path() -> Path:
    return Path(paths.folder("config"), "config.toml")


def suggestions(error: ValidationError) -> str:
    keys = [f"{section}.{key}" for section, values in Settings().model_dump().items() for key in values]
    unknown = [fault["loc"] for fault in error.errors() if fault["type"] == "extra_forbidden"]
    known = [*Settings.model_fields, *keys]
    meant = [match for where in unknown[:10] for match in nearest(".".join(map(str, where)), known, 1)]
    return f" Did you mean {', '.join(meant)}?" if meant else ""


def load_settings() -> Settings:
    path = settings_path()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except FileNotFoundError:
        return Settings()
    except ValidationError as error:
        raise Refusal(f"{path}: {explain(error)}.{suggestions(error)}") from None
    except UnicodeDecodeError:
        raise Refusal(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise Refusal(f"{path}: {error}") from None


class SettingsFile:
    """With a typo in the settings the daemon stays up: a model can read a refusal and tell the person,
    whereas a client only shows that a server failed to start."""

    def __init__(self) -> None:
        self.current = Settings()
        self._is_read = False
        with suppress(Refusal):
            self._read()

    def before_call(self, tool: str) -> None:
        if not self._is_read and not tool.startswith("daemon_"):
            self._read()

    def _read(self) -> None:
        self.current, self._is_read = load_settings(), True

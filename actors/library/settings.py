from pydantic import SecretStr

from backline.actors.runtime.settings import Section


class LibrarySettings(Section):
    source: str = "lexicon"


class LexiconSettings(Section):
    base_url: str = "http://localhost:48624"
    api_key: SecretStr | None = None

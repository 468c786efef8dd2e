"""Text that is too long for one reply."""

import itertools

from backline.actors.runtime.messages import Json, Refusal

from ..messages import Answer

PAGE = 16_000
TEXTS_KEPT = 8


class LongTexts:
    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._ids = itertools.count(1)

    def first(self, text: str, length: int, name: str, data: Json) -> str:
        """The start of `text`. If there is more, `data` gains the arguments that sc_read_more takes."""
        if len(text) > length:
            self._texts[number := next(self._ids)] = text
            self._texts.pop(number - TEXTS_KEPT, None)
            data[f"{name}_is_cut"] = {
                "characters": len(text),
                "sc_read_more": {"id": number, "offset": length},
            }
        return text[:length]

    def more(self, number: int, offset: int) -> Answer:
        if (text := self._texts.get(number)) is None:
            raise Refusal(f"That text is gone: the last {TEXTS_KEPT} are kept. Evaluate it again.")
        end = offset + PAGE
        return Answer(
            {"characters": len(text)} | ({"next_offset": end} if end < len(text) else {}), text[offset:end]
        )

"""Text that is too long for one reply."""

import itertools

from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.paging import REPLY_CHARACTERS, page_of_text

from ..messages import Answer

TEXTS_KEPT = 8


class LongTexts:
    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._ids = itertools.count(1)

    def first_page(self, text: str, name: str, data: Json, room: int = REPLY_CHARACTERS) -> str:
        """If there is more, `data` gains the arguments that sc_read_more takes."""
        page = page_of_text(text, room=room)
        if page.next_offset is not None:
            self._texts[number := next(self._ids)] = text
            self._texts.pop(number - TEXTS_KEPT, None)
            data[f"{name}_is_cut"] = {
                "characters": len(text),
                "sc_read_more": {"id": number, "offset": page.next_offset},
            }
        return page.content

    def more(self, number: int, offset: int) -> Answer:
        if (text := self._texts.get(number)) is None:
            raise Refusal(f"That text is gone: the last {TEXTS_KEPT} are kept. Evaluate it again.")
        page = page_of_text(text, offset)
        return Answer({"characters": len(text)} | page.more, page.content)

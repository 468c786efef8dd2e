"""The post window: its last lines, a share of it for each call, and its errors as news."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LINES_KEPT = 5000
LONGEST_LINE = 2000
LONGEST_TRANSCRIPT = 4 << 20
# A pattern can fail at every event.
ERROR_NEWS_SECONDS = 2.0
ERROR = re.compile(r"ERROR: |FAILURE IN SERVER|\*\*\* ERROR|exception in ")
# OSCFunc.trace prints the bridge's messages, token included.
TRACED = re.compile(r"(?<=/backline, )[0-9a-f]{32}")


class Transcript:
    """What is posted while one call runs."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0
        self.awaited = True  # errors become news when no call is waiting to show them

    def add(self, text: str) -> None:
        if self._size < LONGEST_TRANSCRIPT:
            self._parts.append(text)
        self._size += len(text)

    @property
    def text(self) -> str:
        text = "".join(self._parts)
        return text + (f"\n[{self._size - len(text)} more characters]" if self._size > len(text) else "")


class PostWindow:
    def __init__(self, announce_error: Callable[[str, int], None]) -> None:
        self._announce_error = announce_error
        self._lines: deque[str] = deque(maxlen=LINES_KEPT)
        self._unfinished = ""
        self._transcripts: set[Transcript] = set()
        self._next_news = 0.0
        self._errors_passed_over = 0

    def add(self, text: str) -> None:
        text = TRACED.sub("[token]", text)
        for transcript in self._transcripts:
            transcript.add(text)
        *lines, unfinished = (self._unfinished + text).split("\n")
        self._unfinished = shortened(unfinished)
        self._lines.extend(map(shortened, lines[-LINES_KEPT:]))
        if not any(transcript.awaited for transcript in self._transcripts):
            for line in filter(ERROR.match, lines):
                self._notice(shortened(line))

    def _notice(self, error: str) -> None:
        if time.monotonic() < self._next_news:
            self._errors_passed_over += 1
        else:
            self._announce_error(error, self._errors_passed_over)
            self._next_news, self._errors_passed_over = time.monotonic() + ERROR_NEWS_SECONDS, 0

    @contextmanager
    def transcript(self) -> Iterator[Transcript]:
        transcript = Transcript()
        self._transcripts.add(transcript)
        try:
            yield transcript
        finally:
            self._transcripts.remove(transcript)

    def recent(self, count: int, containing: str) -> list[str]:
        lines = [*self._lines, self._unfinished] if self._unfinished else self._lines
        return [line for line in lines if containing.casefold() in line.casefold()][-count:]


def shortened(line: str) -> str:
    return line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + " [cut]"

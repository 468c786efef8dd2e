"""Reading the rotated logs, with or without a daemon."""

import json
import os
import re
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import BinaryIO

import click

from backline.actors.runtime.messages import Json
from backline.daemon import paths

LEVELS = {"debug": "bright_black", "info": "green", "warning": "yellow", "error": "red", "critical": "red"}
UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
FOLLOW_SECONDS = 0.1
LINES_BEFORE_FOLLOWING = 20


class LogReader:
    """Gives each whole line once and in order, however often the files have rotated since the last look."""

    def __init__(self) -> None:
        self._file: BinaryIO | None = None

    def new_lines(self) -> Iterator[bytes]:
        newer = self._open_newer()  # first, as only a file that has a successor is known to be complete
        yield from self._rest()
        for file in newer:
            if self._file:
                self._file.close()
            self._file = file
            yield from self._rest()

    def _rest(self) -> Iterator[bytes]:
        while self._file and (line := self._file.readline()):
            if not line.endswith(b"\n"):  # still being written
                self._file.seek(-len(line), os.SEEK_CUR)
                return
            yield line

    def _open_newer(self) -> list[BinaryIO]:
        reading = self._file and os.fstat(self._file.fileno()).st_ino
        found: dict[int, BinaryIO] = {}
        # Newest first, the way that rotation moves them: a file may be met twice, but is never missed.
        for ending in ("", *(f".{age + 1}" for age in range(paths.OLD_LOGS_KEPT))):
            with suppress(FileNotFoundError):
                file = open(paths.log_path() + ending, "rb")  # noqa: SIM115
                inode = os.fstat(file.fileno()).st_ino
                if inode == reading or found.setdefault(inode, file) is not file:
                    file.close()
                if inode == reading:
                    break
        return list(reversed(found.values()))


def parse_since(text: str, now: datetime) -> datetime:
    """`now` and the result are local times."""
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text):
        return datetime.fromtimestamp(
            now.timestamp() - timedelta(**{UNITS[ago[2]]: float(ago[1])}).total_seconds()
        )
    if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text):
        today = datetime.fromisoformat(f"{now.date()} {text.zfill(5 if text.count(':') == 1 else 8)}")
        return today if today <= now else today - timedelta(days=1)
    return datetime.fromisoformat(text)


def read_since(_context: click.Context, _parameter: click.Parameter, text: str | None) -> float:
    try:
        return parse_since(text.strip(), datetime.now()).timestamp() if text else 0
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("give it like 90s, 10m, 2h, 1d, 21:30 or '2031-05-17 21:30'.") from None


def printable(text: str) -> str:
    """The logs hold text from other people, whose control characters must not reach the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def readable(entry: Json) -> str:
    when = datetime.fromisoformat(entry.pop("timestamp")).astimezone()
    level, event, trace = entry.pop("level"), entry.pop("event"), entry.pop("exception", "")
    actor = f"[{entry.pop('actor')}] " if "actor" in entry else ""
    fields = " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())
    head = f"{when:%Y-%m-%d %H:%M:%S} {click.style(f'{level:<7}', fg=LEVELS[level])}"
    lines = [f"{head} {printable(f'{actor}{event}  {fields}').rstrip()}"]
    return "\n    ".join(lines + [printable(line) for line in trace.splitlines()])


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Go on printing lines as they come, until Ctrl-C.")
@click.option("--actor", metavar="NAME", help="Only this actor. `midi` includes every `midi:PORT`.")
@click.option(
    "--level", type=click.Choice(list(LEVELS)[:4], case_sensitive=False), help="Only this level and worse."
)
@click.option("--since", metavar="WHEN", callback=read_since, help="Like 10m, 2h, 21:30 or 2031-05-17.")
@click.option("-n", "--lines", type=click.IntRange(0, 10**9), help="Only the last N. With -f it is 20.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines, as they are stored.")
def logs(
    follow: bool, actor: str | None, level: str | None, since: float, lines: int | None, as_json: bool
) -> None:
    """Show what the daemon has logged.

    \b
      backline logs --level warning --since 1h
      backline logs -f --actor page
    """
    levels = list(LEVELS)[list(LEVELS).index(level or "debug") :]
    reader = LogReader()

    def wanted() -> Iterator[Json]:
        for line in reader.new_lines():
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # cut short by a full disk
            if (
                entry["level"] in levels
                and (not actor or f"{entry.get('actor')}:".startswith(f"{actor}:"))
                and (not since or datetime.fromisoformat(entry["timestamp"]).timestamp() >= since)
            ):
                yield entry

    def show(entries: Iterator[Json]) -> None:
        for entry in entries:
            click.echo(json.dumps(entry) if as_json else readable(entry))

    if lines is None and follow and not since:
        lines = LINES_BEFORE_FOLLOWING
    if not follow and not os.path.exists(paths.log_path()):
        print(f"Nothing has been logged yet in {paths.folder('logs')}.", file=sys.stderr)
    show(wanted() if lines is None else iter(deque(wanted(), lines)))
    with suppress(KeyboardInterrupt):
        while follow:
            time.sleep(FOLLOW_SECONDS)
            show(wanted())


commands = [logs]

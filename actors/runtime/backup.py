"""Copying the database while it is in use. The copy replaces the last one only if it is sound."""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from .files import beside
from .salvage import connect, find_fault

PAGES_A_STEP = 512
STEPS_BETWEEN_LOOKS = 100_000  # of SQLite's virtual machine


def backup_path(database: Path) -> Path:
    return beside(database, ".backup")


def back_up(database: Path, check_cancelled: Callable[[], None]) -> str | None:
    """Returns what is wrong with the database, if anything. It blocks: use a thread."""
    draft = beside(database, ".draft")
    draft.unlink(missing_ok=True)
    # A backup must not take the last of the disk from the database itself.
    has_room = shutil.disk_usage(database.parent).free > 3 * database.stat().st_size
    if not has_room:
        raise OSError("there is too little room on the disk")
    descriptor = os.open(draft, os.O_CREAT | os.O_RDWR, 0o600)

    def after_step(*_: int) -> None:
        check_cancelled()
        os.fsync(descriptor)  # in small pieces, or the database's own writes would wait for all of it

    try:
        with (
            closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as source,
            closing(connect(draft)) as copy,
        ):
            copy.execute("PRAGMA journal_mode = OFF")
            # One snapshot for all the steps. Without it, each write would start the copy over.
            source.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
            source.backup(copy, pages=PAGES_A_STEP, progress=after_step)
            source.rollback()
            copy.execute("PRAGMA journal_mode = OFF")  # the copy came with the source's mode
            copy.set_progress_handler(check_cancelled, STEPS_BETWEEN_LOOKS)
            if fault := find_fault(copy):
                return fault
        os.fsync(descriptor)
        draft.replace(backup_path(database))
        return None
    finally:
        os.close(descriptor)
        draft.unlink(missing_ok=True)

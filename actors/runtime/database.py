"""The SQLite file under the store: opening it, noticing damage, and repairing it. Everything here blocks."""

import json
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from . import salvage
from .backup import back_up, backup_path
from .files import beside
from .messages import Refusal, Result

SCHEMA = """
CREATE TABLE IF NOT EXISTS schemas (owner TEXT PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
IDS_FILE_BYTES = 512
BEHIND = "its latest changes were missing"

# Takes the highest id that a table ever gave out, and sees to it that none up to there is given again.
# Returns the ids whose rows are lost.
ReserveIds = Callable[[sqlite3.Connection, int], list[int]]


@dataclass(frozen=True)
class Repair:
    reason: str
    kept_in: Path | None  # the folder with the damaged file, unless that was gone
    backup_time: float | None  # None if there was no sound backup
    tables_in_doubt: list[str]
    lost_ids: dict[str, list[int]]


class UnnoticedDamage(sqlite3.DatabaseError):
    """Damage that SQLite itself does not notice."""


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return (
        code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        or isinstance(error, UnnoticedDamage | UnicodeDecodeError)
        or str(error).startswith(("Could not decode to UTF-8", "unsupported file format"))
    )


def has_table(db: sqlite3.Connection, table: str) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone())


class Database:
    """For one thread at a time, except that `back_up` may run beside the rest."""

    def __init__(self, path: Path, reservers: Mapping[str, ReserveIds]) -> None:
        self.path = path
        self.repairs: list[Repair] = []
        self.changes = 0  # counts the transactions and repairs that changed something
        self._reservers = reservers
        self._files = threading.Lock()  # a repair replaces the files that a backup reads
        # A backup lags behind, so the highest ids have a file of their own.
        self._ids_path = beside(path, ".ids")
        self._highest_ids: dict[str, int] = {}
        self._inode: int | None = None
        self.connection = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            self._open_or_repair()
        except (sqlite3.DatabaseError, OSError) as error:
            raise Refusal(f"Backline could not open {path}: {error}. It was left as it is.") from error

    def _open_or_repair(self) -> None:
        is_new = not any(each.exists() for each in (self.path, backup_path(self.path)))
        if is_new:
            self._ids_path.unlink(missing_ok=True)
        with suppress(OSError, ValueError, AttributeError, TypeError):
            noted = json.loads(self._ids_path.read_bytes())
            self._highest_ids = {table: int(highest) for table, highest in noted.items()}
        try:
            if not is_new and (fault := self._file_fault()):
                self.repair(fault)
            else:
                self._open()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not is_damage(error):
                raise
            self.repair(str(error))

    def _open(self) -> None:
        is_new = not self.path.exists()
        self.connection = sqlite3.connect(self.path, check_same_thread=False, isolation_level=None)
        self.connection.row_factory = sqlite3.Row
        if is_new:
            self.path.chmod(0o600)
        self._inode = self.path.stat().st_ino
        self.connection.executescript(PRAGMAS + SCHEMA)
        if not all(row[0] for row in self.connection.execute("SELECT json_valid(value), * FROM memory")):
            raise UnnoticedDamage("a stored value is garbled")
        if any(last < self._highest_ids.get(table, 0) for table, last in self._last_ids().items()):
            raise UnnoticedDamage(BEHIND)
        self._note_ids()

    def _file_fault(self) -> str | None:
        """SQLite would take a missing or empty file for a new database and delete its write-ahead log. It
        would read the lost end of a page as zeros."""
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return "the file was gone"
        if not found.st_size or found.st_size % salvage.PAGE_BYTES:
            return "the file was cut short" if found.st_size else "the file was empty"
        return None if self._inode in (None, found.st_ino) else "the file was replaced while in use"

    def transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """If it meets damage, it repairs the database and runs `work` once more."""
        if not (fault := self._file_fault()):
            try:
                return self._transact(work)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                fault = str(error)
        self.repair(fault)
        return self._transact(work)

    def _transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        db = self.connection
        changes = db.total_changes
        with db:
            db.execute("BEGIN")
            result = work(db)
        if db.total_changes != changes:
            self.changes += 1
            with suppress(sqlite3.DatabaseError):  # the work is done, and must not be run again
                self._note_ids()
        return result

    def _last_ids(self) -> dict[str, int]:
        db = self.connection
        counted = (
            dict(db.execute("SELECT * FROM sqlite_sequence")) if has_table(db, "sqlite_sequence") else {}
        )
        return {
            table: max(
                db.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] or 0, counted.get(table, 0)
            )
            for table in self._reservers
            if has_table(db, table)
        }

    def _note_ids(self) -> None:
        highest = self._highest_ids | {
            table: max(last, self._highest_ids.get(table, 0)) for table, last in self._last_ids().items()
        }
        if highest != self._highest_ids:
            self._highest_ids = highest
            # Written in place at one length, so that the file is never empty and needs no more room.
            with (
                suppress(OSError),
                open(os.open(self._ids_path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file,
            ):
                file.write(json.dumps(highest).ljust(IDS_FILE_BYTES))

    def reserve_ids_in_new_tables(self, db: sqlite3.Connection) -> None:
        """A repair that lost a whole table had nowhere to reserve its ids."""
        for table, reserve in self._reservers.items():
            if has_table(db, table) and not db.execute(f"SELECT 1 FROM {table}").fetchone():
                reserve(db, self._highest_ids.get(table, 0))

    def _reserve_ids(self, db: sqlite3.Connection) -> dict[str, list[int]]:
        """Returns the lost ids of each table. A table that is not there yet has lost them all."""
        lost = {}
        for table, reserve in self._reservers.items():
            highest = self._highest_ids.get(table, 0)
            lost[table] = reserve(db, highest) if has_table(db, table) else list(range(1, highest + 1))
        return lost

    def back_up(self, check_cancelled: Callable[[], None]) -> str | None:
        """Checks the whole database and renews the backup. Returns what is wrong, if anything."""
        with self._files:
            try:
                return self._file_fault() or back_up(self.path, check_cancelled)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                check_cancelled()
                if not is_damage(error):
                    raise
                return str(error)

    def repair(self, reason: str) -> None:
        """The damaged file stays in place until its successor is whole, so this may be cut short."""
        with self._files:
            self.path.parent.mkdir(0o700, exist_ok=True)
            kept = Path(tempfile.mkdtemp(prefix=time.strftime("damaged-%Y-%m-%d-"), dir=self.path.parent))
            scratch = beside(self.path, ".repair")
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                scratch.mkdir(0o700)
                repair = self._rebuild(reason, kept, scratch / "new")
                # The log belongs to the old file, and would damage the new one.
                self.connection.close()
                for ending in ("-wal", "-shm"):
                    beside(self.path, ending).unlink(missing_ok=True)
            except BaseException:
                shutil.rmtree(kept)
                shutil.rmtree(scratch, ignore_errors=True)
                raise
            (scratch / "new").replace(self.path)
            shutil.rmtree(scratch)
            if not repair.kept_in:
                kept.rmdir()
            self.repairs.append(repair)
            self.changes += 1
            self._open()

    def _rebuild(self, reason: str, kept: Path, target: Path) -> Repair:
        backup = backup_path(self.path)
        sound = backup if backup.exists() and salvage.is_sound(backup) else None
        with ExitStack() as cleanup:

            def keep_and_open(path: Path) -> salvage.Source:
                copy = target.with_name(path.name)
                copy.touch()
                for file in filter(Path.exists, (path, beside(path, "-wal"))):
                    shutil.copy(file, kept)
                    shutil.copyfile(file, target.with_name(file.name))
                patched = salvage.patch(copy, sound)
                return salvage.Source(cleanup.enter_context(closing(salvage.connect(copy))), patched)

            older = [keep_and_open(backup)] if backup.exists() and not sound else []
            latest = [keep_and_open(self.path)]
            if self._inode is not None:  # the open connection may still reach pages that the file has lost
                cleanup.callback(setattr, self.connection, "text_factory", str)
                latest.append(salvage.Source(self.connection, set()))
            if reason == BEHIND:  # the backup may have rows that the file lacks
                for source in latest:
                    source.in_doubt.update(source.schema)
            in_doubt = salvage.rebuild(target, sound, older, latest)
        with closing(sqlite3.connect(target)) as db, db:
            db.executescript(SCHEMA)
            db.execute("DELETE FROM memory WHERE NOT json_valid(value)")
            lost = self._reserve_ids(db)
        target.chmod(0o600)
        return Repair(
            reason,
            kept if any(kept.iterdir()) else None,
            sound.stat().st_mtime if sound else None,
            in_doubt,
            lost,
        )

"""Keeping the database backed up, and telling of a repair."""

import sqlite3
import time
from itertools import groupby
from pathlib import Path

import structlog
import trio
from pydantic import BaseModel

from backline.actors.runtime.database import Repair
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.store import Slot, Store

from . import paths
from .mcp.clients import Client

log = structlog.get_logger()

LEAST_REST_SECONDS = 2.0
# After a backup, the next waits this many times as long as it took. So they cost the same at any size.
REST_FACTOR = 100
LAST_BACKUP_SECONDS = 1.0
MOST_RESERVED = 1_000_000  # a damaged page can hold any number as an id
MOST_RANGES_TOLD = 10
LOST_LABEL = "Lost from a damaged database"
LOST_CODE = "// This version was lost from a damaged database.\nsilence\n"
# What the person calls the rows of each table. The others are bookkeeping.
ROW_NAMES = {
    "versions": "versions",
    "played": "times played",
    "favorites": "favourites",
    "requests": "requests",
    "library_changes": "library changes",
    "library_steps": "library changes",
    "sclang_definitions": "SuperCollider definitions",
    "memory": "the volume, the show and other state",
}


class RepairNote(BaseModel):
    text: str
    kept_in: str | None
    is_told: bool = False


LAST_REPAIR = Slot[RepairNote | None]("daemon.repair", RepairNote | None, None)


def missing_ids(db: sqlite3.Connection, table: str, highest: int) -> list[int]:
    there = {row[0] for row in db.execute(f"SELECT id FROM {table}")}
    return [each for each in range(1, min(max([highest, *there]), MOST_RESERVED) + 1) if each not in there]


def reserve_versions(db: sqlite3.Connection, highest: int) -> list[int]:
    """Each lost version gets a stand-in, since a parent, a favourite, a show or a model may name it."""
    played = db.execute("SELECT coalesce(max(id), 0) FROM played").fetchone()[0]
    lost = missing_ids(db, "versions", max(highest, played))
    statement = """INSERT OR IGNORE INTO versions (id, created, origin, label, code) VALUES (:id, coalesce(
        (SELECT created FROM versions WHERE id < :id ORDER BY id DESC LIMIT 1),
        (SELECT min(created) FROM versions), :now), 'command', :label, :code)"""
    shared = {"now": time.time(), "label": LOST_LABEL, "code": LOST_CODE}
    db.executemany(statement, ({"id": each} | shared for each in lost))
    db.execute("INSERT OR IGNORE INTO played (id) SELECT id FROM versions")
    return lost


def reserve_requests(db: sqlite3.Connection, highest: int) -> list[int]:
    lost = missing_ids(db, "requests", highest)
    statement = "INSERT INTO requests (id, time, text, pointed, outcome) VALUES (?, ?, ?, 'null', 'expired')"
    db.executemany(statement, ((each, time.time(), LOST_LABEL) for each in lost))
    return lost


def reserve_library_changes(db: sqlite3.Connection, highest: int) -> list[int]:
    db.execute("DELETE FROM sqlite_sequence WHERE name = 'library_changes'")
    db.execute("INSERT INTO sqlite_sequence VALUES ('library_changes', ?)", (highest,))
    return missing_ids(db, "library_changes", highest)


def database_path() -> Path:
    return Path(paths.private_folder(paths.folder("data")), "backline.db")


def open_store() -> Store:
    return Store(
        database_path(),
        {
            "versions": reserve_versions,
            "requests": reserve_requests,
            "library_changes": reserve_library_changes,
        },
    )


def as_ranges(ids: list[int]) -> str:
    runs = [[each for _, each in run] for _, run in groupby(enumerate(ids), lambda pair: pair[1] - pair[0])]
    told = [f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs[:MOST_RANGES_TOLD]]
    return ", ".join(told) + (f" and more, {len(ids)} in all" if runs[MOST_RANGES_TOLD:] else "")


def describe_repair(repair: Repair) -> str:
    def when(seconds: float) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))

    text = f"The database was found damaged at {when(time.time())} ({repair.reason}). It was rebuilt from "
    if repair.backup_time:
        text += f"the backup of {when(repair.backup_time)} and what could still be read."
    else:
        text += "what could still be read, as there was no sound backup."
    lost = [f"{ROW_NAMES[table]} {as_ranges(ids)}" for table, ids in repair.lost_ids.items() if ids]
    doubts = ", ".join(dict.fromkeys(ROW_NAMES[each] for each in repair.tables_in_doubt if each in ROW_NAMES))
    if lost:
        text += f" Lost: {'; '.join(lost)}. Their ids are not used again."
    if repair.backup_time and doubts:
        text += f" What changed after the backup may be missing from: {doubts}."
    elif doubts:
        text += f" Something may be missing from: {doubts}."
    elif not lost:
        text += " Nothing was lost."
    return text + (f" The damaged file is kept in {repair.kept_in}." if repair.kept_in else "")


class Safekeeping:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database
        self._backed_up: int | None = None  # the database's count of changes at the last backup
        self._seconds = 0.0  # how long that took
        self._checking = trio.Lock()
        self._failure: str | None = None
        store.on_repair = self._note_repair
        if self._database.repairs:
            self._note_repair()

    async def keep_backing_up(self) -> None:
        """Runs until it is cancelled. The first round is what checks the database after a start."""
        while True:
            await trio.sleep(max(LEAST_REST_SECONDS, REST_FACTOR * self._seconds))
            await self._store.written.until(lambda: self._backed_up != self._database.changes)
            await self._back_up()

    async def back_up_at_the_end(self) -> None:
        if self._backed_up != self._database.changes and self._seconds < LAST_BACKUP_SECONDS:
            with trio.move_on_after(LAST_BACKUP_SECONDS):
                await self._back_up()

    async def check(self) -> Json:
        """Reads the whole database now, repairs it if need be, and renews the backup."""
        await self._back_up()
        return {"failure": self._failure, "repair": self._store.get(LAST_REPAIR)}

    async def news(self, _: Client) -> list[Json]:
        """It is stored, since the daemon that made the repair may have had no model to tell."""
        if not (note := self._store.get(LAST_REPAIR)) or note.is_told:
            return []
        self._store.set_soon(LAST_REPAIR, note.model_copy(update={"is_told": True}))
        return [{"kind": "database_repaired", "text": note.text}]

    async def _back_up(self) -> None:
        async with self._checking:
            began, changes, repairs = trio.current_time(), self._database.changes, len(self._database.repairs)
            try:
                fault = await trio.to_thread.run_sync(
                    self._database.back_up, trio.from_thread.check_cancelled
                )
                if fault and repairs == len(self._database.repairs):
                    await self._store.repair(fault)
                self._backed_up, self._failure = changes, None
            except (Refusal, OSError, sqlite3.DatabaseError) as error:
                if not self._failure:
                    log.warning("database not backed up", reason=str(error))
                self._failure = str(error)
            self._seconds = trio.current_time() - began

    def _note_repair(self) -> None:
        repair = self._database.repairs[-1]
        text = describe_repair(repair)
        log.error("database repaired", report=text)
        if (earlier := self._store.get(LAST_REPAIR)) and not earlier.is_told:
            text = f"{earlier.text[-2000:]} {text}"
        kept_in = str(repair.kept_in) if repair.kept_in else None
        self._store.set_soon(LAST_REPAIR, RepairNote(text=text, kept_in=kept_in))

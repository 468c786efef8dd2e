"""The one SQLite file. Each actor owns its tables and their migrations."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import trio

from .messages import Refusal, Result

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS schemas (owner TEXT PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""


class Store:
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
            self._db.row_factory = sqlite3.Row
            self._db.executescript(SCHEMA)
        except sqlite3.DatabaseError as error:
            raise Refusal(f"Backline could not open {path}: {error}. It was left as it is.") from error
        self._one_at_a_time = trio.CapacityLimiter(1)
        self._memory = {row["key"]: row["value"] for row in self._db.execute("SELECT * FROM memory")}
        self._on_disk = dict(self._memory)
        self._saving = trio.Lock()

    async def transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Runs `work` in a thread as one transaction, which is on disk when this returns."""

        def in_transaction() -> Result:
            with self._db:
                self._db.execute("BEGIN")
                return work(self._db)

        try:
            return await trio.to_thread.run_sync(in_transaction, limiter=self._one_at_a_time)
        except sqlite3.OperationalError as error:
            raise Refusal(f"Backline could not use its database: {error}. Is the disk full?") from error

    async def migrate(self, owner: str, steps: Sequence[Sequence[str]]) -> None:
        """Applies the steps, each a list of statements, that this file has not had. Only ever append one."""

        def apply(db: sqlite3.Connection) -> None:
            row = db.execute("SELECT version FROM schemas WHERE owner = ?", (owner,)).fetchone()
            version = row["version"] if row else 0
            if version > len(steps):
                raise Refusal(f"The {owner} data was written by a newer Backline. Upgrade to open it.")
            if version < len(steps):
                for step in steps[version:]:
                    for statement in step:
                        db.execute(statement)
                db.execute("REPLACE INTO schemas VALUES (?, ?)", (owner, len(steps)))

        await self.transact(apply)

    def recall(self, key: str, default: Any = None) -> Any:
        """A small JSON value that `remember` stored."""
        return json.loads(self._memory[key]) if key in self._memory else default

    async def remember(self, key: str, value: Any) -> None:
        """`recall` has the value at once, even if the disk then refuses it."""
        self._memory[key] = json.dumps(value)
        await self.save()

    async def save(self) -> None:
        """Writes what is remembered and not on disk, which includes whatever the disk refused earlier."""
        async with self._saving:
            if unsaved := self._memory.items() - self._on_disk.items():
                await self.transact(lambda db: db.executemany("REPLACE INTO memory VALUES (?, ?)", unsaved))
                self._on_disk.update(unsaved)

    def close(self) -> None:
        self._db.close()

"""The one SQLite file. Each actor owns its tables and their migrations."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import structlog
import trio
from pydantic import TypeAdapter

from .messages import Refusal, Result
from .signal import Signal

log = structlog.get_logger()
Value = TypeVar("Value")

RETRY_SECONDS = 2.0

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS schemas (owner TEXT PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""


@dataclass(frozen=True)
class Slot(Generic[Value]):
    """A small value that outlasts the daemon, kept as JSON. Its key and shape are a released format."""

    key: str
    kind: Any  # the value's type, as pydantic reads it
    default: Value

    @cached_property
    def adapter(self) -> TypeAdapter[Value]:
        return TypeAdapter(self.kind)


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
        self._changed = Signal()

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

    def get(self, slot: Slot[Value]) -> Value:
        """A copy, which the caller may change."""
        stored = self._memory.get(slot.key)
        return deepcopy(slot.default) if stored is None else slot.adapter.validate_json(stored)

    async def set(self, slot: Slot[Value], value: Value) -> None:
        """Returns once it is on disk. If the disk refuses it, `get` still has it and it is saved later."""
        self.set_soon(slot, value)
        await self.save()

    def set_soon(self, slot: Slot[Value], value: Value) -> None:
        """For what only the next daemon needs, so that a slow or full disk holds up nothing."""
        self._memory[slot.key] = slot.adapter.dump_json(value).decode()
        self._changed.fire()

    @property
    def is_saved(self) -> bool:
        return self._memory == self._on_disk

    async def settled(self) -> None:
        """Returns once what was set is on disk, or the disk has refused it."""
        with suppress(Refusal):
            await self.save()

    async def keep_saving(self) -> None:
        """Runs until it is cancelled."""
        has_warned = False
        while True:
            await self._changed.until(lambda: not self.is_saved)
            try:
                await self.save()
                has_warned = False
            except Refusal as refusal:
                if not has_warned:
                    log.warning("not stored", reason=str(refusal))
                has_warned = True
                await trio.sleep(RETRY_SECONDS)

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

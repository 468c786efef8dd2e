"""The one SQLite file. Each actor owns its tables and their migrations."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

import structlog
import trio
from pydantic import TypeAdapter

from .database import Database, ReserveIds, is_damage
from .messages import Refusal, Result
from .signal import Signal

log = structlog.get_logger()
Value = TypeVar("Value")

RETRY_SECONDS = 2.0


@dataclass(frozen=True)
class Slot(Generic[Value]):
    """A small value that outlasts the daemon, kept as JSON. Its key and shape are a released format."""

    key: str
    kind: Any  # the value's type, as pydantic reads it
    default: Value

    @cached_property
    def adapter(self) -> TypeAdapter[Value]:
        return TypeAdapter(self.kind)


def execute_unless_done(db: sqlite3.Connection, statement: str) -> None:
    """A repair may save a table, and lose the record of the step that made it."""
    try:
        db.execute(statement)
    except sqlite3.OperationalError as error:
        if not str(error).endswith("already exists") and not str(error).startswith("duplicate column"):
            raise


class Store:
    def __init__(self, path: Path, reservers: Mapping[str, ReserveIds] | None = None) -> None:
        """`reservers` names the tables whose ids must not be given out again after a repair."""
        self.database = Database(path, reservers or {})
        self.on_repair: Callable[[], None] = lambda: None
        self._one_at_a_time = trio.Lock()
        self._thread = trio.CapacityLimiter(1)  # or the store would queue behind every other thread
        self._memory = {row["key"]: row["value"] for row in self._db.execute("SELECT * FROM memory")}
        self._on_disk = dict(self._memory)
        self._saving = trio.Lock()
        self._changed = Signal()
        self.written = Signal()  # fires after each transaction that changed something

    @property
    def _db(self) -> sqlite3.Connection:
        return self.database.connection

    async def transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Runs `work` in a thread as one transaction, which is on disk when this returns.

        If the database turns out to be damaged, it is repaired and `work` runs again.
        """
        return await self._use(lambda: self.database.transact(work))

    async def repair(self, reason: str) -> None:
        await self._use(lambda: self.database.repair(reason))

    async def _use(self, work: Callable[[], Result]) -> Result:
        async with self._one_at_a_time:
            db, changes = self._db, self.database.changes
            try:
                return await trio.to_thread.run_sync(work, limiter=self._thread)
            except (sqlite3.DatabaseError, OSError) as error:
                if not isinstance(error, sqlite3.OperationalError | OSError) and not is_damage(error):
                    raise
                raise Refusal(f"Backline could not use its database: {error}. Is the disk full?") from error
            finally:
                if self._db is not db:
                    self._on_disk = {}  # the values in memory are newer than any that were salvaged
                    self._changed.fire()
                    self.on_repair()
                if self.database.changes != changes:
                    self.written.fire()

    async def migrate(self, owner: str, steps: Sequence[Sequence[str]]) -> None:
        """Applies the steps, each a list of statements, that this file has not had. Only ever append one."""

        def apply(db: sqlite3.Connection) -> None:
            row = db.execute("SELECT version FROM schemas WHERE owner = ?", (owner,)).fetchone()
            version = row["version"] if row else 0
            if version > len(steps):
                raise Refusal(f"The {owner} data was written by a newer Backline. Upgrade to open it.")
            if version < len(steps):
                for statement in chain.from_iterable(steps[version:]):
                    execute_unless_done(db, statement)
                db.execute("REPLACE INTO schemas VALUES (?, ?)", (owner, len(steps)))
                self.database.reserve_ids_in_new_tables(db)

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

    async def saved(self) -> None:
        """Returns once what was set is on disk, however long the disk refuses it."""
        await self._changed.until(lambda: self.is_saved)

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

    async def save(self) -> None:
        """Writes what is set and not on disk, which includes whatever the disk refused earlier."""
        async with self._saving:
            if unsaved := self._memory.items() - self._on_disk.items():
                await self.transact(lambda db: db.executemany("REPLACE INTO memory VALUES (?, ?)", unsaved))
                self._on_disk.update(unsaved)
                self._changed.fire()

    def close(self) -> None:
        self._db.close()

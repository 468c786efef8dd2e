"""Every write to the library, step by step, with what was there before.

A write is entered when it is asked for, and each step is stored before it is made. A change's state is
`unfinished` until its call has ended, then `made`, and later perhaps `partly undone` or `undone`.
"""

import json
import sqlite3
from datetime import datetime

from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.store import Store

RECENT_CHANGES = 10
# How many of a client's changes are searched for the last one that stands.
LOOKED_BACK = 1000
UNDO = "undo_library_change"

MIGRATIONS = [
    [
        """CREATE TABLE library_changes (
            id INTEGER PRIMARY KEY AUTOINCREMENT, library TEXT NOT NULL, client TEXT NOT NULL,
            tool TEXT NOT NULL, at TEXT NOT NULL, undoes INTEGER, state TEXT NOT NULL DEFAULT 'made')""",
        """CREATE TABLE library_steps (
            change_id INTEGER NOT NULL REFERENCES library_changes, number INTEGER NOT NULL,
            step TEXT NOT NULL, PRIMARY KEY (change_id, number))""",
    ]
]

CHANGES = """
SELECT id AS change_id, tool, at, state, undoes,
       (SELECT count(*) FROM library_steps WHERE change_id = id) AS items
FROM library_changes WHERE library = ? AND {} ORDER BY id DESC LIMIT ?
"""


class Journal:
    def __init__(self, store: Store, library: str) -> None:
        self._store = store
        self._library = library
        # For each client, the id from which the journal is known to have every write that it asked for.
        self._complete_from: dict[str, int] = {}

    async def open(self) -> None:
        await self._store.migrate("library", MIGRATIONS)

    async def begin(self, client: str, tool: str) -> int:
        at = datetime.now().astimezone().isoformat(timespec="seconds")
        insert = "INSERT INTO library_changes (library, client, tool, at, state) VALUES (?, ?, ?, ?, ?)"
        try:
            change_id = await self._execute(insert, self._library, client, tool, at, "unfinished")
        except Refusal:
            self._complete_from.pop(client, None)
            raise
        self._complete_from.setdefault(client, change_id)
        return change_id

    async def finish(self, change_id: int) -> None:
        update = "UPDATE library_changes SET state = 'made' WHERE id = ? AND state = 'unfinished'"
        await self._execute(update, change_id)

    async def put_step(self, change_id: int, number: int, step: Json | None) -> None:
        """None takes back a step that turned out to change nothing."""
        place = (change_id, number)
        if step:
            await self._execute("REPLACE INTO library_steps VALUES (?, ?, ?)", *place, json.dumps(step))
        else:
            await self._execute("DELETE FROM library_steps WHERE change_id = ? AND number = ?", *place)

    async def mark(self, change_id: int, state: str) -> None:
        await self._execute("UPDATE library_changes SET state = ? WHERE id = ?", state, change_id)

    async def recent(self) -> list[Json]:
        return await self._store.transact(self._recent)

    async def begin_undo(self, undo_id: int, client: str, change_id: int | None) -> Json:
        """The change that an undo is to take back. Its steps stay JSON text, for the worker to parse."""

        def begin(db: sqlite3.Connection) -> Json:
            if change_id is None:
                change = self._last_asked_for(db, client, undo_id)
            elif found := self._select(db, "id = ? AND items > 0", change_id):
                change = found[0]
            else:
                raise self._needs_id(db, "There is no such change.")
            db.execute("UPDATE library_changes SET undoes = ? WHERE id = ?", (change["change_id"], undo_id))
            select = "SELECT step FROM library_steps WHERE change_id = ? ORDER BY number"
            return dict(change) | {"steps": [row[0] for row in db.execute(select, (change["change_id"],))]}

        return await self._store.transact(begin)

    def _last_asked_for(self, db: sqlite3.Connection, client: str, undo_id: int) -> sqlite3.Row:
        """The client's latest write that is not undone. Where that is in doubt, the undo is refused."""
        writes_seen: set[int] = set()
        for asked in self._select(db, "client = ? AND id < ?", client, undo_id, limit=LOOKED_BACK):
            if asked["tool"] == UNDO and not asked["undoes"]:
                continue
            write, is_made = self._write_behind(db, asked)
            if is_made and not asked["items"]:
                reason = f"Your last write, {asked['tool']}, has changed nothing, so nothing was undone."
                raise self._needs_id(db, reason)
            writes_seen.add(write["change_id"])
            if not is_made or write["state"] == "undone":
                continue
            # A later call may have been lost in a restart without a trace. That is ruled out only if the
            # restart cut off this very write, since the client was then still waiting for it.
            was_cut_off = asked["state"] == "unfinished" and len(writes_seen) == 1
            if asked["change_id"] < self._complete_from.get(client, undo_id) and not was_cut_off:
                raise self._needs_id(
                    db,
                    f"Your last write on record is change {write['change_id']} ({write['tool']}), but a "
                    "later one may have been lost in a restart or to a full disk, so nothing was undone.",
                )
            return write
        raise self._needs_id(db, "This client has no change to undo.")

    def _write_behind(self, db: sqlite3.Connection, change: sqlite3.Row) -> tuple[sqlite3.Row, bool]:
        """The write that a change is about, and whether it makes it. Undoing an undo makes it again."""
        is_made = True
        while change["undoes"]:
            change, is_made = self._select(db, "id = ?", change["undoes"])[0], not is_made
        return change, is_made

    def _needs_id(self, db: sqlite3.Connection, reason: str) -> Refusal:
        return Refusal(f"{reason} Give a change_id.", recent_changes=self._recent(db))

    def _recent(self, db: sqlite3.Connection) -> list[Json]:
        rows = self._select(db, "items > 0", limit=RECENT_CHANGES)
        return [{key: value for key, value in dict(row).items() if value is not None} for row in rows]

    def _select(
        self, db: sqlite3.Connection, condition: str, *values: object, limit: int = 1
    ) -> list[sqlite3.Row]:
        """The newest changes that meet the condition."""
        return db.execute(CHANGES.format(condition), (self._library, *values, limit)).fetchall()

    async def _execute(self, statement: str, *values: object) -> int:
        return await self._store.transact(lambda db: db.execute(statement, values).lastrowid or 0)

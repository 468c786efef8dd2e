"""Every write to the library, step by step, with what was there. A step is stored before it is made."""

import json
import sqlite3
from datetime import datetime

from backline.actors.runtime.messages import Json
from backline.actors.runtime.store import Store

from .link import BeginChange, MarkChange, PutStep, ReadChange

RECENT_CHANGES = 10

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
FROM library_changes WHERE library = :library AND items > 0 AND {} ORDER BY id DESC LIMIT :limit
"""


class Journal:
    def __init__(self, store: Store, library: str) -> None:
        self._store = store
        self._library = library

    async def open(self) -> None:
        await self._store.migrate("library", MIGRATIONS)

    async def begin(self, change: BeginChange) -> int:
        at = datetime.now().astimezone().isoformat(timespec="seconds")
        insert = "INSERT INTO library_changes (library, client, tool, at, undoes) VALUES (?, ?, ?, ?, ?)"
        values = (self._library, change.client, change.tool, at, change.undoes)
        return await self._store.transact(lambda db: db.execute(insert, values).lastrowid or 0)

    async def put(self, put: PutStep) -> None:
        def write(db: sqlite3.Connection) -> None:
            place = (put.change_id, put.number)
            db.execute("DELETE FROM library_steps WHERE change_id = ? AND number = ?", place)
            if put.step:
                db.execute("INSERT INTO library_steps VALUES (?, ?, ?)", (*place, json.dumps(put.step)))

        await self._store.transact(write)

    async def mark(self, mark: MarkChange) -> None:
        def write(db: sqlite3.Connection) -> None:
            db.execute("UPDATE library_changes SET state = ? WHERE id = ?", (mark.state, mark.change_id))

        await self._store.transact(write)

    async def read(self, wanted: ReadChange) -> Json | None:
        """One change with its steps, which are left as JSON text for the worker to parse."""
        which = "client = :client AND state = 'made' AND undoes IS NULL"
        if wanted.change_id is not None:
            which = "id = :change_id"

        def read(db: sqlite3.Connection) -> Json | None:
            values = vars(wanted) | {"library": self._library, "limit": 1}
            if not (change := db.execute(CHANGES.format(which), values).fetchone()):
                return None
            select = "SELECT step FROM library_steps WHERE change_id = ? ORDER BY number"
            return dict(change) | {"steps": [row[0] for row in db.execute(select, (change["change_id"],))]}

        return await self._store.transact(read)

    async def recent(self, _: object) -> list[Json]:
        values = {"library": self._library, "limit": RECENT_CHANGES}
        rows = await self._store.transact(lambda db: db.execute(CHANGES.format("true"), values).fetchall())
        return [{key: value for key, value in dict(row).items() if value is not None} for row in rows]

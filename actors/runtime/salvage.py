"""Making a sound database from what can be read of a damaged one, and from its backup.

SQLite does the reading. The file is patched only as far as SQLite needs in order to begin.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

PAGE_BYTES = 4096
HEADER_BYTES = 100
PAGE_COUNT_FIELD = slice(28, 32)
TREE_PAGE_KINDS = (b"\x02", b"\x05", b"\x0a", b"\x0d")
SECTOR_BYTES = 512
BATCH_ROWS = 500
HIGHEST_ROWID = 2**63 - 1
# Past a damaged page, this many rowids are tried one by one before the search takes longer strides.
NEAR_ROWS = 2000
GARBLED = object()

Row = tuple[Any, ...]


def text_or_garbled(stored: bytes) -> object:
    """SQLite has no checksums. A lost piece of a long text shows as zeros, or as bytes that are not UTF-8."""
    if bytes(SECTOR_BYTES) in stored or (len(stored) > PAGE_BYTES - HEADER_BYTES and stored.endswith(b"\0")):
        return GARBLED
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return GARBLED


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None)
    db.text_factory = text_or_garbled
    return db


def virtual_tables(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'")]


def plain_tables(db: sqlite3.Connection) -> list[str]:
    """In the order of their making. A text index is left out, with its own tables: triggers fill it."""
    internal = ("sqlite_", *virtual_tables(db))
    names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")
    return [name for (name,) in names if not name.startswith(internal)]


def columns_of(db: sqlite3.Connection, table: str) -> list[str]:
    return [f'"{row[1]}"' for row in db.execute(f'PRAGMA table_info("{table}")')]


def find_fault(db: sqlite3.Connection) -> str | None:
    """Reads all of a database from `connect`, and says what is wrong with it. It takes the write lock."""
    if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        return str(verdict).splitlines()[-1]
    if not (tables := plain_tables(db)):
        return "it has no tables"
    for table in tables:
        if any(GARBLED in row for row in db.execute(f'SELECT * FROM "{table}"')):
            return f"a text in {table} is garbled"
    for (index,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5(%'").fetchall():
        db.execute(f"""INSERT INTO "{index}" ("{index}") VALUES ('integrity-check')""")
    return None


def is_sound(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError, UnicodeDecodeError), closing(connect(path)) as db:
        return find_fault(db) is None
    return False


def patch(damaged: Path, backup: Path | None) -> set[str]:
    """Gives the file a good header, and takes each table's first page from the backup where it is lost.

    A table keeps its first page for good, so the old one still leads to rows that are in the file or the
    write-ahead log. Returns the tables that were given one.
    """
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(f"PRAGMA page_size = {PAGE_BYTES}; CREATE TABLE t (c); DROP TABLE t")
        empty_page = empty.serialize()[:PAGE_BYTES]
    roots = {1: "sqlite_master"}
    if backup:
        with closing(connect(backup)) as db:
            roots |= dict(db.execute("SELECT rootpage, name FROM sqlite_master WHERE rootpage > 0"))
    patched = set()
    with damaged.open("r+b", buffering=0) as file:
        file.truncate(damaged.stat().st_size // PAGE_BYTES * PAGE_BYTES)
        for page, table in roots.items():
            start = (page - 1) * PAGE_BYTES
            if os.pread(file.fileno(), 1, start or HEADER_BYTES) not in TREE_PAGE_KINDS:
                os.pwrite(file.fileno(), read_page(backup, start) if backup else empty_page, start)
                patched.add(table)
        header = bytearray(empty_page[:HEADER_BYTES])
        header[PAGE_COUNT_FIELD] = bytes(4)  # so that SQLite goes by the size of the file
        os.pwrite(file.fileno(), header, 0)
    return patched


def read_page(path: Path, start: int) -> bytes:
    with path.open("rb") as file:
        return os.pread(file.fileno(), PAGE_BYTES, start)


class Source:
    """A database that may be damaged anywhere."""

    def __init__(self, db: sqlite3.Connection, patched: set[str]) -> None:
        self._db = db
        self.in_doubt = set(patched)  # the tables of which some rows may be missing
        db.text_factory = text_or_garbled
        with suppress(sqlite3.DatabaseError):
            db.execute("PRAGMA writable_schema = ON")  # SQLite then reads a file that is too short
        self.schema = {name: sql for name, sql in self.rows("sqlite_master", ["name", "sql"]) if sql}

    def columns(self, table: str) -> list[str]:
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            return columns_of(self._db, table)
        return []

    def rows(self, table: str, columns: list[str]) -> Iterator[Row]:
        """Reads in batches, and row by row around damage."""
        query = f'SELECT rowid, {", ".join(columns)} FROM "{table}" WHERE rowid >= ? ORDER BY rowid LIMIT ?'
        start, size, misses = 0, BATCH_ROWS, 0
        while start <= HIGHEST_ROWID:
            try:
                batch = self._db.execute(query, (start, size)).fetchall()
            except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError):
                self.in_doubt.add(table)
                if size == 1:
                    misses += 1
                    start += 1 if misses < NEAR_ROWS else 1 + misses // 100 + start // 100
                size = 1
                continue
            if not batch:
                return
            for _, *row in batch:
                if GARBLED in row:
                    self.in_doubt.add(table)
                else:
                    yield tuple(row)
            start, size, misses = max(batch[-1][0], start) + 1, min(2 * size, BATCH_ROWS), 0


def copy_table(source: Source, db: sqlite3.Connection, table: str) -> bool:
    """Puts the source's rows over those that are there. Returns whether it could read all of them."""
    there = source.columns(table)
    if not (columns := [column for column in columns_of(db, table) if column in there]):
        return False
    rows = list(source.rows(table, columns))
    if is_whole := table not in source.in_doubt:
        # What is not in the source was deleted since the backup. Triggers keep a table that only grows.
        with suppress(sqlite3.IntegrityError):
            db.execute(f'DELETE FROM "{table}"')
    changes = ", ".join(f"{column} = excluded.{column}" for column in columns)
    statement = f"""INSERT OR IGNORE INTO "{table}" ({", ".join(columns)})
        VALUES ({", ".join("?" * len(columns))}) ON CONFLICT DO UPDATE SET {changes}"""
    for row in rows:
        with suppress(sqlite3.IntegrityError):
            db.execute(statement, row)
    return is_whole


def rebuild(target: Path, backup: Path | None, older: list[Source], latest: list[Source]) -> list[str]:
    """Makes `target` from a sound backup, with the sources over it in turn. Returns the tables that none
    of the `latest` had whole."""
    schema = {name: sql for source in older + latest for name, sql in source.schema.items()}
    with ExitStack() as cleanup:
        if backup:
            base = Source(cleanup.enter_context(closing(connect(backup))), set())
            if all(schema.get(name, sql) == sql for name, sql in base.schema.items()):
                shutil.copyfile(backup, target)  # far quicker than indexing every text again
            else:  # a table has been altered since
                schema, older = base.schema | schema, [base, *older]
        db = cleanup.enter_context(closing(connect(target)))
        db.execute("BEGIN")
        for sql in schema.values():
            with suppress(sqlite3.OperationalError):  # it is there already, or is SQLite's own
                db.execute(sql)
        in_doubt = []
        for table in plain_tables(db):
            for source in older:
                copy_table(source, db, table)
            wholes = [copy_table(source, db, table) for source in latest]
            if not any(wholes):
                in_doubt.append(table)
        db.execute("COMMIT")
    return in_doubt

"""Requests from the page: their limits, their states and their place on disk."""

import json
import sqlite3
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import trio

from backline.actors.page.protocol import PointedAt, RequestRow
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.store import Store
from backline.actors.show.memory import ANSWERING, ON_SCREEN, REQUESTS_OPEN
from backline.actors.show.messages import Pointed

LONGEST_REQUEST = 2000
LONGEST_POINTED = 500
MOST_A_SECOND = 5
MOST_OPEN = 200
CLOSED_SHOWN = 30
EXPIRY_SECONDS = 30 * 60

Outcome = Literal["applied", "answered", "dismissed", "expired"]
SCHEMA = [
    [
        """CREATE TABLE requests (
            id INTEGER PRIMARY KEY, time REAL NOT NULL, text TEXT NOT NULL, pointed TEXT NOT NULL,
            outcome TEXT, version INTEGER, answer TEXT)"""
    ]
]


@dataclass
class PageRequest:
    id: int
    time: float
    text: str
    pointed: PointedAt | None
    outcome: Outcome | None = None
    version: int | None = None
    answer: str | None = None
    # Not stored: a daemon may die before its reply arrives, so the next one offers it again.
    holder: str | None = None
    collected: bool = False  # False if it was only mentioned in news, which a model may overlook
    reopened: str | None = None  # why it is open again

    @property
    def can_reopen(self) -> bool:
        """A sentence alone does not keep it closed, since that may have announced the change."""
        return self.outcome in (None, "answered")


def from_row(row: sqlite3.Row) -> PageRequest:
    return PageRequest(**dict(row) | {"pointed": json.loads(row["pointed"])})


def abridged(pointed: Pointed) -> Json:
    """A person can point at a line of any length; its number says where the rest is."""
    return {
        key: f"{value[:LONGEST_POINTED]}…" if len(str(value)) > LONGEST_POINTED else value
        for key, value in pointed.model_dump(exclude_none=True).items()
    }


class RequestStore:
    """Holds the open requests and the latest closed ones, oldest first. Make one change at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._arrivals: deque[float] = deque(maxlen=MOST_A_SECOND)
        self.known: dict[int, PageRequest] = {}
        self.changes = store.get(ANSWERING)  # by the request that each answers
        self._on_screen = store.get(ON_SCREEN)

    @property
    def open(self) -> list[PageRequest]:
        """Those that a client has yet to act on."""
        return [each for each in self.known.values() if not each.outcome and each.id not in self.changes]

    def shown(self, request: PageRequest) -> RequestRow:
        change = self.changes.get(request.id) if request.can_reopen else None
        return RequestRow(
            id=request.id,
            text=request.text,
            state="scheduled" if change else request.outcome or ("taken" if request.holder else "waiting"),
            version=change.versions[-1] if change else request.version,
            answer=request.answer,
            pointed=request.pointed,
            time=request.time,
            on_screen=request.id in self._on_screen and request.outcome not in ("dismissed", "expired"),
        )

    def save_changes(self) -> None:
        self._store.set_soon(ANSWERING, self.changes)

    def clear_screen(self, keep_unmet: bool = False) -> None:
        unmet = {each.id for each in self.known.values() if not each.outcome}
        self._on_screen &= unmet if keep_unmet else set()
        self._store.set_soon(ON_SCREEN, self._on_screen)

    async def load(self) -> None:
        await self._store.migrate("show", SCHEMA)
        query = """SELECT * FROM requests WHERE outcome IS NULL OR id > (SELECT max(id) FROM requests) - ?
            ORDER BY id"""
        rows = await self._store.transact(lambda db: db.execute(query, (CLOSED_SHOWN,)).fetchall())
        self.known = {row["id"]: from_row(row) for row in rows}
        with suppress(Refusal):  # with a full disk they expire later
            await self.expire()

    async def add(self, text: str, pointed: Pointed | None, from_guest: bool) -> PageRequest:
        text, now = text.strip(), trio.current_time()
        if not text:
            raise Refusal("The request is empty.")
        if len(text) > LONGEST_REQUEST:
            raise Refusal(f"A request may have {LONGEST_REQUEST:,} characters, and this has {len(text):,}.")
        if len(self._arrivals) == MOST_A_SECOND and now - self._arrivals[0] < 1:
            raise Refusal(f"That is more than {MOST_A_SECOND} requests a second. Send it again in a moment.")
        self._arrivals.append(now)
        if len(self.open) >= MOST_OPEN:
            raise Refusal(f"{MOST_OPEN} requests are open already. Send it again when some are done.")
        await self._store.set(REQUESTS_OPEN, True)
        insert = "INSERT INTO requests (time, text, pointed) VALUES (?, ?, ?) RETURNING *"
        values = (time.time(), text, json.dumps(pointed and abridged(pointed)))
        [row] = await self._store.transact(lambda db: db.execute(insert, values).fetchall())
        request = self.known[row["id"]] = from_row(row)
        if from_guest:
            self._on_screen = {request.id} | (self._on_screen & self.known.keys())
            self._store.set_soon(ON_SCREEN, self._on_screen)
            await self._store.settled()
        return request

    async def find(self, wanted: int) -> PageRequest:
        if wanted in self.known:
            return self.known[wanted]
        query = "SELECT * FROM requests WHERE id = ?"
        if row := await self._store.transact(lambda db: db.execute(query, (wanted,)).fetchone()):
            return from_row(row)
        raise Refusal(f"There is no request {wanted}.", open=[request.id for request in self.open])

    async def close(
        self, wanted: int, outcome: Outcome, version: int | None = None, answer: str | None = None
    ) -> PageRequest:
        request = await self.find(wanted)
        # A request that the person dismissed must not come back on the screen.
        if request.outcome == "dismissed":
            return request
        # An answer to a request that a version has met is shown beside that version.
        if request.outcome == "applied" and outcome == "answered":
            outcome = "applied"
        await self._update(request, outcome, version or request.version, answer or request.answer)
        for old in [each.id for each in self.known.values() if each.outcome][:-CLOSED_SHOWN]:
            if old != wanted:
                del self.known[old]
        return request

    async def reopen(self, wanted: int, reason: str) -> PageRequest | None:
        """None if it was closed for good meanwhile, or earlier."""
        if not (request := await self.find(wanted)).can_reopen:
            return None
        self.known = dict(sorted((self.known | {wanted: request}).items()))
        await self._update(request, None, None, request.answer)
        request.reopened = reason
        return request

    async def expire(self) -> None:
        for request in self.open:
            if time.time() - request.time > EXPIRY_SECONDS:
                await self.close(request.id, "expired")

    async def _update(
        self, request: PageRequest, outcome: Outcome | None, version: int | None, answer: str | None
    ) -> None:
        update = "UPDATE requests SET outcome = ?, version = ?, answer = ? WHERE id = ?"
        await self._store.transact(lambda db: db.execute(update, (outcome, version, answer, request.id)))
        request.outcome, request.version, request.answer = outcome, version, answer
        self._store.set_soon(REQUESTS_OPEN, any(not each.outcome for each in self.known.values()))

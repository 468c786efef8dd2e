"""Keeping the ledger in step with what sclang reports as changed."""

import time
from contextlib import suppress

import trio

from backline.actors.runtime.messages import Json, Refusal

from .definitions import Claim, Ledger, restoring_code
from .session import Session

RECIPE_SECONDS = 5.0


class Scribe:
    """A change is ours if our code named it or was running. Any other change ends our hold on the name."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.claims: dict[str, Claim] = {}
        self.unrestorable: set[str] = set()
        self.evaluating = 0  # calls under way, other than `keep` blocks, which restore their own names
        self.replaying = 0
        self._unwritten: list[tuple[Session, str, Claim | None, bool]] = []
        self._writing = trio.Lock()

    def hear(self, session: Session, report: Json) -> None:
        if self.replaying and not report["by_person"]:
            return
        written = {name: index for index, name in enumerate(self.claims)}
        for name in sorted(report["forms"], key=lambda name: (written.get(name, -1), name)):
            form, claim = report["forms"][name], self.claims.pop(name, None)
            if claim and claim.expires < time.monotonic() and not self.evaluating:
                claim = None
            is_ours = not report["by_person"] and form != "gone" and bool(claim or self.evaluating)
            self._unwritten.append((session, name, claim if form == "plain" else None, is_ours))

    async def write(self) -> None:
        """Returns once all that has been heard is on disk."""
        if not self._unwritten and not self._writing.locked():
            return
        async with self._writing:
            heard, self._unwritten = self._unwritten, []
            changes: dict[str, str | None] = {}
            for session, name, claim, is_ours in heard:
                changes.pop(name, None)
                changes[name] = await self._code(session, name, claim) if is_ours else None
                self.unrestorable.discard(name)
                if is_ours and changes[name] is None:
                    self.unrestorable.add(name)
            await self.ledger.update(changes)

    @staticmethod
    async def _code(session: Session, name: str, claim: Claim | None) -> str | None:
        if claim and not claim.needs_locals and not claim.needs_globals:
            return claim.code
        recipe = None
        with trio.move_on_after(RECIPE_SECONDS), suppress(Refusal):
            recipe = (await session.ask("recipe", name)).get("code")
        return restoring_code(claim, recipe)

"""Keeping the saved definitions in step with what sclang reports as changed."""

import time
from contextlib import suppress

import trio

from backline.actors.runtime.messages import Json, Refusal

from ..connection.session import Session
from .definitions import SavedDefinitions, WrittenDefinition, restoring_code

RECIPE_SECONDS = 5.0


class DefinitionTracker:
    """Saves a definition that our code named or made. One that the person changes is forgotten."""

    def __init__(self, saved: SavedDefinitions) -> None:
        self.saved = saved
        self.written: dict[str, WrittenDefinition] = {}
        self.unrestorable: set[str] = set()
        self.evaluating = 0  # calls under way, other than `keep` blocks, which restore their own names
        self.replaying = 0
        self._unwritten: list[tuple[Session, str, WrittenDefinition | None, bool]] = []
        self._writing = trio.Lock()

    def hear(self, session: Session, report: Json) -> None:
        if self.replaying and not report["by_person"]:
            return
        order = {name: index for index, name in enumerate(self.written)}
        for name in sorted(report["forms"], key=lambda name: (order.get(name, -1), name)):
            form, definition = report["forms"][name], self.written.pop(name, None)
            if definition and definition.expires < time.monotonic() and not self.evaluating:
                definition = None
            is_ours = not report["by_person"] and form != "gone" and bool(definition or self.evaluating)
            self._unwritten.append((session, name, definition if form == "plain" else None, is_ours))

    async def write(self) -> None:
        """Returns once all that has been heard is on disk."""
        if not self._unwritten and not self._writing.locked():
            return
        async with self._writing:
            heard, self._unwritten = self._unwritten, []
            changes: dict[str, str | None] = {}
            for session, name, definition, is_ours in heard:
                changes.pop(name, None)
                changes[name] = await self._code(session, name, definition) if is_ours else None
                self.unrestorable.discard(name)
                if is_ours and changes[name] is None:
                    self.unrestorable.add(name)
            await self.saved.update(changes)

    @staticmethod
    async def _code(session: Session, name: str, definition: WrittenDefinition | None) -> str | None:
        if definition and not definition.needs_locals and not definition.needs_globals:
            return definition.code
        recipe = None
        with trio.move_on_after(RECIPE_SECONDS), suppress(Refusal):
            recipe = (await session.ask("recipe", name)).get("code")
        return restoring_code(definition, recipe)

"""Running the saved definitions again, and resuming what played."""

from dataclasses import dataclass, field

import trio

from backline.actors.runtime.messages import Json, Refusal

from ..connection.session import Lost, Session, State
from .definitions import expression, read
from .tracker import DefinitionTracker

ENTRY_SECONDS = 20.0
USES_SERVER = {"sync", "Buffer", "Bus", "Group", "Synth"}
BOOTS_SERVER = {"boot", "reboot", "bootSync", "waitForBoot"}


async def needs_server(name: str, code: str) -> bool:
    """Such a `keep` block runs after each boot of the server, since buffers and buses go with it."""
    words = (await read(code))[0].words if name.startswith("keep:") else set()
    return bool(words & USES_SERVER) and not words & BOOTS_SERVER


@dataclass
class Replay:
    session: Session
    tracker: DefinitionTracker
    restored: list[str] = field(default_factory=list)
    not_restored: dict[str, str] = field(default_factory=dict)
    resumed: list[str] = field(default_factory=list)
    not_resumed: list[str] = field(default_factory=list)

    def report(self) -> Json:
        optional = {name: getattr(self, name) for name in ("not_restored", "resumed", "not_resumed")}
        return {"restored": self.restored} | {name: value for name, value in optional.items() if value}

    async def _run(self, code: str) -> str | None:
        """Returns what went wrong."""
        try:
            source, _ = await read(code)
            with trio.move_on_after(ENTRY_SECONDS):
                answer = await self.session.ask("restore", *(region.code for region in source.regions))
                return "it no longer compiles" if "unparsed" in answer else None
        except Lost:
            raise
        except Refusal as refusal:
            return str(refusal)
        return f"it was still running after {ENTRY_SECONDS:g} s"

    async def set_up_server(self, before: State) -> None:
        if reason := await self._run(before.setup):
            self.not_restored["server options"] = reason

    async def restore(self, names: list[str], before: State) -> None:
        saved = self.tracker.saved
        self.tracker.replaying += 1
        try:
            for name in names:
                if (code := saved.entries.get(name)) is None:
                    continue
                if self.session.state.server.condition != "running" and await needs_server(name, code):
                    self.not_restored[name] = "it runs when the server has booted"
                elif reason := await self._restore_one(name, code):
                    self.not_restored[name] = reason
                else:
                    self.restored.append(name)
                    if settings := before.settings.get(name):
                        await self._run(expression(name) + settings)
        finally:
            self.tracker.replaying -= 1

    async def _restore_one(self, name: str, code: str) -> str | None:
        try:
            return await self._run(code)
        except Lost as lost:
            raise Lost(f"{lost} It was restoring {name}.", lost.may_have_run, culprit=name) from None

    async def resume(self, playing: dict[str, str], tempo: float) -> None:
        """`playing` is emptied by a stop, also in the midst of this."""
        present = (await self.session.ask("names"))["names"] if playing else []
        if playing and tempo != self.session.state.tempo:
            await self._run(f"TempoClock.default.tempo = {tempo!r}")
        for name in sorted(playing):
            if name in playing:
                failed = name not in present or await self._run(f"{expression(name)}.{playing[name]}")
                (self.not_resumed if failed else self.resumed).append(name)

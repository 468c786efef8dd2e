"""The person's own sclang. Nothing here kills it, or makes a sound in it unasked."""

import time
from pathlib import Path
from typing import Any

import psutil
import trio

from backline.actors.runtime.messages import Json, Refusal

from .. import pids
from ..code.diagnostics import library_error
from ..code.source import literal
from ..connection.session import Lost, Session
from ..restore.replay import Replay
from ..server.boot import boot_server
from . import install, process
from .base import Host

# The bridge looks for a daemon four times a second.
ARRIVAL_SECONDS = 3.0
RETURN_SECONDS = 30.0


class Ide(Host):
    kind = "ide"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._expected = self.pid  # a process that should be back: it is compiling, or the daemon is new
        self._is_in_use = False

    @property
    def is_there(self) -> bool:
        return bool(self.open_session or (self._expected and pids.is_alive(self._expected)))

    async def start_afresh(self) -> None:
        self._expected = None
        await super().start_afresh()

    @property
    def script(self) -> Path:
        return self.folder / "attach.scd"

    async def instructions(self) -> Json:
        await trio.to_thread.run_sync(install.write_attach_script, self.script, self.folder)
        return {
            "path": self.script,
            "line": f"{literal(str(self.script))}.load",
            "how": "Evaluate `line` in the IDE. That lasts until the next recompile, and does not show "
            "Backline the post window. After `backline sc install` and one recompile the IDE attaches "
            "by itself, post window included.",
        }

    async def not_attached(self, reason: str) -> Refusal:
        details = await self.instructions()
        return Refusal(f"{reason} Ask the person to evaluate this line in it: {details['line']}", **details)

    async def arrival(self, seconds: float, unless_gone: bool = False) -> Session | None:
        """With `unless_gone` the wait ends early if the process that should be back has quit."""
        deadline = time.monotonic() + seconds
        while not self.open_session and time.monotonic() < deadline:
            if unless_gone and not self.is_there:
                break
            await trio.sleep(0.005)
        return self.open_session

    async def connect(self) -> Session:
        if (
            not await self.arrival(ARRIVAL_SECONDS, unless_gone=True)
            and self.is_there
            and install.is_installed()
        ):
            if self.session and self.session.said_bye:
                await self._check_library(self.session, "Fix it, then recompile in the IDE (Ctrl+Shift+L).")
            await self.arrival(RETURN_SECONDS, unless_gone=True)
        if session := self.open_session:
            return session
        if not self.is_there:
            raise Lost("The IDE's sclang has quit.", may_have_run=False)
        self._expected = None
        raise await self.not_attached("The IDE's sclang has not attached again.")

    async def _compile_apart(self, session: Session, code: str) -> tuple[bool, str]:
        try:
            program = psutil.Process(session.pid).exe()
        except psutil.Error:
            raise Lost("The IDE's sclang has quit.", may_have_run=False) from None
        theirs = Path(session.greeting.get("configuration") or install.library_configuration())
        return await process.compile_apart(self.context, program, theirs, code)

    async def _check_library(self, session: Session, advice: str) -> None:
        compiled, output = await self._compile_apart(session, "")
        if not compiled and "ERROR: " in output:
            raise library_error(output, advice)

    async def compiler_output(self, session: Session, code: str, posted: str) -> str:
        compiled, output = await self._compile_apart(session, code)
        return output if compiled else ""

    async def begin_recompile(self, session: Session) -> None:
        if not install.is_installed():
            raise Refusal("A recompile would detach this IDE. Run `backline sc install` first.")
        # With a broken library there would be no bridge, and no way for us to recompile once it is fixed.
        await self._check_library(session, "The IDE was not recompiled, and plays on. Fix it and call again.")
        session.send("recompile")

    def hear(self, session: Session, kind: str, content: Any) -> None:
        if kind == "post":
            self.post.add(content)
        elif kind == "failure":
            self.post.add(f"FAILURE IN SERVER {content}\n")
        super().hear(session, kind, content)

    def arrived(self, session: Session) -> None:
        self._expected = session.pid
        if session.greeting["restored"]:
            self.adopt(session)
        # An IDE that the person has merely opened is left alone until the first call.
        elif self._is_in_use:
            self.bring_up()

    def adopt(self, session: Session) -> None:
        super().adopt(session)
        self._is_in_use = True

    def departed(self, session: Session) -> None:
        if self._is_in_use and self.resume_asked is None:
            self.cause = f"The IDE's sclang {'recompiled' if session.said_bye else 'crashed'}."
        if session.said_bye:
            self.context.spawn(self._forget_if_quit, session)

    async def _forget_if_quit(self, session: Session) -> None:
        """The bye of a recompile and of quitting are the same. An IDE that was quit is no longer in use."""
        await trio.sleep(ARRIVAL_SECONDS)
        if self.session is session and not pids.is_alive(session.pid):
            self._is_in_use, self.cause = False, None

    async def check(self, session: Session) -> None:
        # scsynth holds a copy of sclang's socket, so a crash does not end the connection.
        if not pids.is_alive(session.pid):
            session.end("The IDE's sclang crashed before it answered.")

    async def restore(self, replay: Replay) -> None:
        session, saved = replay.session, self.tracker.saved
        if not self._is_in_use:
            # We were not watching, so a name that is there already is the person's.
            theirs = (await session.ask("names"))["names"]
            await saved.update({name: None for name in theirs if name != "SynthDef:default"})
        if self.resume_asked and self.memory.server.condition != "off":
            await replay.set_up_server(self.memory)
            await boot_server(session, self.post)
        await replay.restore(list(saved.entries), self.memory)
        if self.resume_asked:
            await replay.resume(self.memory.playing, self.memory.tempo)

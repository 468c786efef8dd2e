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
from ..server.silence import CONFIRM_SECONDS, UNCONFIRMED
from . import install, process
from .base import Host
from .shared import Shared

# The bridge looks for a daemon four times a second.
ARRIVAL_SECONDS = 3.0
RETURN_SECONDS = 30.0
LOOK_SECONDS = 0.1


class Ide(Host):
    kind = "ide"
    is_ours = False

    def __init__(self, shared: Shared, folder: Path, resuming: bool) -> None:
        super().__init__(shared, folder, resuming)
        # A process that should attach again, because it is compiling or the daemon is new.
        self._expected = self.memory.pid
        self._is_in_use = False

    @property
    def is_there(self) -> bool:
        return bool(self.open_session or (self._expected and pids.is_alive(self._expected)))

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
        with trio.move_on_after(max(seconds, 0)):
            while not self.open_session and (self.is_there or not unless_gone):
                with trio.move_on_after(LOOK_SECONDS):  # nothing tells us when the process quits
                    await self.changed.next.wait()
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

    async def hush(self) -> str | None:
        """A stop of the rig leaves the person's sound alone, unless Backline has made sound here too."""
        session = self.open_session
        sounded = session.state.sounded or session.may_have_sounded if session else self.memory.state.sounded
        if sounded or self.memory.owes_silence:
            return await self.silence()
        self.forget_playing()
        if session:
            session.tell(time.monotonic(), "stopEvals")
        return None

    async def silence(self) -> str | None:
        was_attached, doubt = self.open_session, None
        with trio.move_on_after(CONFIRM_SECONDS + LOOK_SECONDS):
            doubt = await super().silence()
            # After a daemon restart the IDE plays on, and takes a moment to attach again.
            if not was_attached and await self.arrival(CONFIRM_SECONDS, unless_gone=True):
                doubt = UNCONFIRMED  # in case the time runs out
                doubt = await self.silencer.doubt()
        if doubt or not self.memory.owes_silence or not self.is_there:
            return doubt
        if self.open_session:
            return "The server is silent, but the IDE's sclang is busy. Its patterns stop when it answers."
        return "The IDE has not attached again yet, and is silenced when it does."

    def arrived(self, session: Session) -> None:
        if session.pid != self._expected:
            self.memory.owes_silence = False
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
        """sclang says the same bye when it recompiles and when it quits. Only its process tells which."""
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
            # The IDE ran before we attached, so a name that it has already is the person's.
            theirs = (await session.ask("names"))["names"]
            await saved.update({name: None for name in theirs if name != "SynthDef:default"})
        if self.resume_asked and self.memory.state.server.condition != "off":
            await replay.set_up_server()
            await self.start_server(session)
        await replay.restore(list(saved.entries))
        if self.resume_asked:
            await replay.restore_tempo()
            await replay.resume(self.memory.state.playing)

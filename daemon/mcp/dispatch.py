"""Running a tool call, the same way for a model, the command line and the page."""

import itertools
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

import structlog
import trio
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from backline.actors.runtime.messages import Json, News, Refusal
from backline.actors.runtime.run import describe, leaf_error
from backline.actors.runtime.wording import explain, nearest
from backline.daemon.rig import Rig

from .clients import Client
from .outcome import Outcome
from .toolset import Call, Reply, Tool, Toolset

log = structlog.get_logger()

# Some clients give up on a call after 60 s.
LONGEST_CALL_SECONDS = 50.0
PROGRESS_SECONDS = 2.0


def jsonable(data: object) -> Json:
    plain: Json = to_jsonable_python(data or {}, inf_nan_mode="null", fallback=str, bytes_mode="base64")
    return plain


class Work:
    """A tool at work. It runs beside the call that began it, so that it can outlast that call."""

    def __init__(self) -> None:
        self.scope = trio.CancelScope()
        self.done = trio.Event()
        self.outcome: Outcome | None = None
        self.outlasted_call = False


class Dispatcher:
    def __init__(self, rig: Rig, toolsets: Iterable[Toolset]) -> None:
        self._rig = rig
        self._toolsets = list(toolsets)
        self._tools = {tool.name: tool for toolset in self._toolsets for tool in toolset.tools}
        if len(self._tools) < sum(len(toolset.tools) for toolset in self._toolsets):
            raise ValueError("two tools have the same name")
        self._call_ids = itertools.count(1)

    def has_toolset(self, client: Client, name: str) -> bool:
        return any(each.name == name for each in self.toolsets_of(client))

    def toolsets_of(self, client: Client) -> list[Toolset]:
        if client.toolsets is None:
            return self._toolsets
        brought = [name for each in self._toolsets if each.name in client.toolsets for name in each.brings]
        return [each for each in self._toolsets if each.name in ("core", *client.toolsets, *brought)]

    def tools_of(self, client: Client) -> list[Tool]:
        return [
            tool for each in self.toolsets_of(client) for tool in each.tools if client.kind in tool.callers
        ]

    async def call(
        self,
        client: Client,
        name: str,
        arguments: Mapping[str, Any],
        progress: Callable[[float], Awaitable[None]] | None = None,
    ) -> Outcome:
        work = Work()
        self._rig.nursery.start_soon(self._work, work, client, name, arguments)
        waited = 0.0
        # The command line ends with its call, and so would never get the news.
        longest = math.inf if client.kind == "cli" else LONGEST_CALL_SECONDS
        try:
            while work.outcome is None and waited < longest:
                if waited and progress:
                    await progress(waited)
                with trio.move_on_after(PROGRESS_SECONDS):
                    await work.done.wait()
                waited += PROGRESS_SECONDS
        except BaseException:
            work.scope.cancel()
            raise
        work.outlasted_call = work.outcome is None
        return work.outcome or Outcome({"status": "working", "note": "The result will arrive as news."})

    async def _work(self, work: Work, client: Client, name: str, arguments: Mapping[str, Any]) -> None:
        began = time.perf_counter()
        with work.scope:
            work.outcome = await self._outcome(client, name, arguments)
        work.done.set()
        outcome = work.outcome
        if outcome and work.outlasted_call:
            result = {"tool": name, "result": outcome.data, "output": outcome.text}
            verdict = "failed" if outcome.failed else "finished"
            self._rig.supervisor.events.publish(News(verdict, f"{name} {verdict}.", result, to=client.id))
        log.info(
            "tool call",
            id=next(self._call_ids),
            tool=name[:80],
            client=client.id,
            duration_ms=round((time.perf_counter() - began) * 1000, 2),
            outcome="cancelled" if outcome is None else "failed" if outcome.failed else "ok",
        )

    async def _outcome(self, client: Client, name: str, arguments: Mapping[str, Any]) -> Outcome:
        try:
            return await self._answer(client, name, arguments)
        except Exception as error:
            log.exception("tool failed", tool=name)
            reason = f"Backline hit a fault ({describe(error)}). See `backline logs`."
            return Outcome({"error": reason}, failed=True)

    async def _answer(self, client: Client, name: str, arguments: Mapping[str, Any]) -> Outcome:
        try:
            tool, call = self._find(client, name), Call(self._rig, client, self._rig.supervisor.stops.epoch)
            self._rig.settings_file.before_call(name)
            if tool.needs:
                call.require(tool.needs)
            self._rig.in_use |= tool.effect != "reads"
            result = await tool.function(call, **self._checked(tool, arguments))
        except Exception as raised:
            if not isinstance(refusal := leaf_error(raised), Refusal):
                raise
            # A refusal's `text` detail is code or program output, and so goes in the plain block.
            details = jsonable(refusal.details)
            text = details.pop("text", None)
            return Outcome({"error": str(refusal), **details}, text, failed=True)
        reply = result if isinstance(result, Reply) else Reply(result)
        return Outcome(jsonable(reply.data), reply.text, reply.png)

    def _find(self, client: Client, name: str) -> Tool:
        tool = self._tools.get(name)
        if (
            tool
            and client.kind in tool.callers
            and (client.toolsets is None or tool in self.tools_of(client))
        ):
            return tool
        known = [each.name for each in self.tools_of(client)]
        raise Refusal(f"There is no tool named {name[:80]!r}.", nearest=nearest(name, known))

    @staticmethod
    def _checked(tool: Tool, arguments: Mapping[str, Any]) -> Json:
        try:
            return vars(tool.arguments.model_validate(arguments))
        except ValidationError as error:
            valid = list(tool.arguments.model_fields)
            raise Refusal(f"Bad arguments, so nothing was done. {explain(error)}", arguments=valid) from None

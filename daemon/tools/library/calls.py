"""Calling the functions of the library's worker from a tool: `await ask(call, worker.read_track, 811, 0)`.

The type checker sees the real functions, and so checks each call. At run time `worker.read_track` is only
the name, which keeps numpy and the worker's other heavy imports out of the daemon.
"""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from backline.actors.library.messages import CallWorker, MakeChange
from backline.actors.runtime.messages import Json
from backline.daemon.mcp.toolset import Call

if TYPE_CHECKING:
    from backline.actors.library.worker import functions
    from backline.actors.library.worker.library import Library
    from backline.actors.library.worker.writes.changes import Change

    worker = functions
else:

    class Names:
        def __getattr__(self, name: str) -> str:
            return name

    worker = Names()

Arguments = ParamSpec("Arguments")


def client_of(call: Call) -> str:
    """Each run of the command line is a new client, but to the person they are all one."""
    return "cli" if call.client.kind == "cli" else call.client.id


async def ask(
    call: Call,
    function: Callable[Concatenate["Library", Arguments], Awaitable[Json]],
    /,
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Json:
    assert not keywords
    return await call.ask("library", CallWorker(str(function), arguments))


async def write(
    call: Call,
    function: Callable[Concatenate["Library", "Change", Arguments], Awaitable[Json]],
    /,
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Json:
    assert not keywords
    return await call.ask("library", MakeChange(str(function), arguments, client_of(call)))

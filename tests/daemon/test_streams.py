import json

import trio
from mcp import types
from mcp.shared.message import SessionMessage
from trio.testing import wait_all_tasks_blocked

from backline.actors.runtime.lines import Lines
from backline.daemon.mcp.streams import Streams


async def test_writes_that_overlap_or_are_cancelled_tear_no_line():
    def reply(number):
        return SessionMessage(types.JSONRPCResponse(jsonrpc="2.0", id=number, result={"x": "x" * 2_000_000}))

    ours, theirs = map(trio.SocketStream, trio.socket.socketpair())
    async with ours, theirs:
        wire, lines = Streams(ours, Lines(ours, 100), None), Lines(theirs, 1 << 22)
        async with trio.open_nursery() as stuck:
            stuck.start_soon(wire.send, reply(1))
            await wait_all_tasks_blocked()
            stuck.cancel_scope.cancel()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(wire.send, reply(2))
            nursery.start_soon(wire.send, reply(3))
            assert sorted([json.loads(await anext(lines))["id"] for _ in range(3)]) == [1, 2, 3]

"""A bare MCP client. Unlike the official one, it lets its shim be killed and says when a reply came."""

import itertools
import json
import subprocess
import time
from contextlib import suppress

import trio

from backline.actors.runtime.lines import Lines
from tests.support.home import until

ANSWER_SECONDS = 60
RECOVERY_SECONDS = 90


class Caller:
    """A "model" goes through the shim. A "page" or a "cli" goes to the socket, and starts no daemon."""

    def __init__(self, home, kind="model"):
        self.home, self.kind = home, kind
        self.process = self.last = self.answered_at = self._stream = None
        self._ids = itertools.count()
        self._unread = {}

    async def _connect(self):
        if self.kind == "model":
            await self.home.prepare()
            shim = [self.home.bin / "backline-mcp"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = await trio.lowlevel.open_process(shim, env=self.home.process_env, **pipes)
            self._stream = self.process.stdio
        else:
            self._stream = await trio.open_unix_socket(self.home.socket_path)
            await self._write(method="backline/hello", params={"kind": self.kind})
        self._lines = Lines(self._stream, 1 << 24)
        client = {"name": "test", "version": "0"}
        greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        await self._write(id=(number := next(self._ids)), method="initialize", params=greeting)
        await self._result(number)
        await self._write(method="notifications/initialized")

    async def _write(self, **message):
        await self._stream.send_all(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _result(self, number):
        while number not in self._unread:
            if not self._stream or (line := await anext(self._lines, None)) is None:
                raise ConnectionError
            message = json.loads(line)
            self._unread[message.get("id")] = message.get("result"), time.monotonic()
        result, self.answered_at = self._unread.pop(number)
        if result is None:
            raise ConnectionError
        return result

    async def send(self, tool, /, **arguments):
        """Makes a call without waiting for it. Returns what `reply` takes."""
        number = next(self._ids)
        try:
            with trio.fail_after(ANSWER_SECONDS):
                if not self._stream:
                    await self._connect()
                await self._write(
                    id=number, method="tools/call", params={"name": tool, "arguments": arguments}
                )
        except (OSError, trio.BrokenResourceError):
            await self.close()
        return tool, number

    async def reply(self, call):
        """The reply's JSON, with its plain block as `text`; None for a failure, or a lost connection."""
        tool, number = call
        try:
            with trio.fail_after(ANSWER_SECONDS):
                result = await self._result(number)
        except trio.TooSlowError:
            raise AssertionError(f"{tool} was left unanswered") from None
        except OSError:
            await self.close()
            return None
        first, *more = result["content"]
        self.last = json.loads(first["text"]) | {"text": more and more[0].get("text")}
        assert not (result.get("isError") and "hit a fault" in self.last["error"]), self.last
        return None if result.get("isError") or self.last.get("status") == "working" else self.last

    async def attempt(self, tool, /, **arguments):
        return await self.reply(await self.send(tool, **arguments))

    async def insist(self, tool, /, **arguments):
        try:
            return await until(lambda: self.attempt(tool, **arguments), RECOVERY_SECONDS, tool)
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.last}") from None

    async def close(self):
        stream, self._stream = self._stream, None
        if self.process:
            self.process.kill()
            await self.process.wait()
        if stream:
            with suppress(trio.BrokenResourceError):
                await stream.aclose()

"""A client's socket as the streams that the MCP server reads and writes.

The SDK's stdio transport would do too, but its two relaying tasks slow every call.
"""

from contextlib import suppress
from typing import Self

import trio
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from backline.actors.runtime.lines import Lines
from backline.daemon.shim import decode, encode

CHUNK_BYTES = 1 << 18


class Streams:
    """Both streams in one. The listener owns the socket, so closing this does nothing."""

    def __init__(self, stream: trio.SocketStream, lines: Lines, unread: bytes | None) -> None:
        self._socket = stream.socket
        self._lines = lines
        self._unread = unread
        self._unsent = bytearray()
        self._sending = trio.Lock()

    async def receive(self) -> SessionMessage:
        while True:
            line, self._unread = self._unread or await anext(self._lines), None
            try:
                return SessionMessage(types.jsonrpc_message_adapter.validate_json(line, by_name=False))
            except ValidationError as error:
                await self._refuse(line, error.errors()[0]["msg"])

    async def _refuse(self, line: bytes, reason: str) -> None:
        """Only a request can be answered. Other garbage is passed over."""
        await trio.lowlevel.checkpoint()
        if "id" in (message := decode(line)) and "method" in message:
            error = {"code": types.INVALID_REQUEST, "message": f"Not a valid request: {reason}"}
            await self._write(encode({"id": message["id"], "error": error}))

    async def send(self, item: SessionMessage, /) -> None:
        await self._write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async def _write(self, line: bytes) -> None:
        # A cancelled write leaves the rest of its line here, so that the next write completes the line first.
        self._unsent += line
        if self._sending.locked():
            await self._sending.acquire()
        else:
            self._sending.acquire_nowait()
        try:
            with suppress(ConnectionError):  # reading finds the connection closed
                while self._unsent:
                    sent = await self._socket.send(self._unsent[:CHUNK_BYTES])
                    del self._unsent[:sent]
        finally:
            self._sending.release()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        return await self.receive()

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

"""The command line's way to call tools: a few lines of MCP, since importing the SDK takes a second."""

import itertools
import json
import socket
from dataclasses import dataclass
from typing import Any, Self

from backline.actors.runtime.messages import Json, Refusal

from . import VERSION
from .connection import HELLO, connect, connect_or_start

# The daemon answers every call within 50 s.
SILENCE_SECONDS = 60


@dataclass(frozen=True)
class Answer:
    data: Json
    text: str | None
    png_base64: str | None
    failed: bool


class Remote:
    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(SILENCE_SECONDS)
        self._file = connection.makefile("rwb")
        connection.close()  # the file keeps it open
        self._ids = itertools.count(1)
        self._send(method=HELLO, params={"kind": "cli", "version": VERSION})
        client = {"name": "backline", "version": VERSION}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    @classmethod
    def started(cls) -> Self:
        return cls(connect_or_start())

    @classmethod
    def if_running(cls) -> Self | None:
        connection = connect()
        return cls(connection) if connection else None

    def attempt(self, tool: str, arguments: Json) -> Answer:
        result = self._request("tools/call", name=tool, arguments=arguments)
        first, *more = result["content"]
        text = next((block["text"] for block in more if block["type"] == "text"), None)
        png = next((block["data"] for block in more if block["type"] == "image"), None)
        return Answer(json.loads(first["text"]), text, png, result.get("isError", False))

    def call(self, tool: str, /, **arguments: Any) -> Json:
        answer = self.attempt(tool, arguments)
        if answer.failed:
            raise Refusal(answer.data.pop("error"), **answer.data)
        return answer.data

    def _send(self, **message: Any) -> None:
        self._file.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._file.flush()

    def _request(self, method: str, **parameters: Any) -> Json:
        request_id = next(self._ids)
        self._send(id=request_id, method=method, params=parameters)
        for line in self._file:
            message = json.loads(line)
            if "error" in message:
                raise Refusal(message["error"]["message"])
            if message.get("id") == request_id:
                result: Json = message["result"]
                return result
        raise ConnectionError("The daemon went away before it answered.")

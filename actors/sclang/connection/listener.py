"""The port that sclang connects to, and the files that tell it the way."""

import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import structlog
import trio

from backline.actors.runtime.files import replacing

from .session import Session
from .wire import Garbled, Wire

log = structlog.get_logger(actor="sclang")

HELLO_SECONDS = 5.0
LONGEST_HELLO = 256


class BridgeListener:
    """Each run makes new tokens, because sclang may have sent the old one to whoever took the old port."""

    def __init__(self, address_file: Path, attach: Callable[[Session], Awaitable[None]]) -> None:
        self._address_file = address_file
        self._attach = attach
        self._theirs, self._ours = secrets.token_hex(16), secrets.token_hex(16)
        self.opened = time.monotonic()

    async def serve(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        try:
            await trio.to_thread.run_sync(self._write_address, listeners[0].socket.getsockname()[1])
            self.opened = time.monotonic()
            task_status.started()
            await trio.serve_listeners(self._admit, listeners)
        finally:
            self._address_file.unlink(missing_ok=True)

    def _write_address(self, port: int) -> None:
        with replacing(self._address_file, mode=0o600) as file:
            file.write(f"{port} {self._theirs} {self._ours}".encode())

    async def _admit(self, stream: trio.SocketStream) -> None:
        wire, hello = Wire(stream), None
        with trio.move_on_after(HELLO_SECONDS), suppress(Garbled):
            hello = await wire.receive(LONGEST_HELLO)
        match hello:
            case "/hello", [str(token), int(pid)] if secrets.compare_digest(
                token.encode(), self._theirs.encode()
            ):
                session = Session(wire, self._ours, pid)
            case _:
                log.warning("connection dropped", reason="no valid token")
                return
        async with trio.open_nursery() as nursery:
            nursery.start_soon(wire.keep_sending)
            nursery.start_soon(self._attach, session)
            await session.listen()
            nursery.cancel_scope.cancel()

"""`backline-mcp`: carries one client's stdio to the daemon, and across the daemon's restarts.

Every client pays for this process's start-up and memory, so it imports next to nothing.
"""

import json
import os
import select
import socket
import sys

from . import VERSION
from .connection import HELLO, LONGEST_MESSAGE, Unreachable, connect_or_start

USAGE = """usage: backline-mcp [--tools a,b]

The stdio MCP server to register with a client; `backline connect` does that.
--tools lists only these toolsets and core: strudel, dj, midi, supercollider, library."""
TOOLSETS = ("core", "strudel", "dj", "midi", "supercollider", "library")
REPLAYED_ID = "backline-shim-initialize"
INTERRUPTED = (
    "The Backline daemon went away during this call, which may or may not have run. "
    "It was not repeated. Check with get_session_state, then call again if need be."
)

Message = dict[str, object]


def encode(message: Message) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def decode(line: bytes) -> Message:
    """Garbage reads as an empty message, and is left for the daemon to answer."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) and isinstance(message.get("id", 0), str | int) else {}


def take_lines(buffer: bytearray, received: bytes) -> list[bytes]:
    buffer += received
    if b"\n" not in received:
        return []
    *lines, rest = bytes(buffer).split(b"\n")
    buffer[:] = rest
    return [line + b"\n" for line in lines]


class Shim:
    def __init__(self, toolsets: list[str] | None) -> None:
        # The id outlives the connection, so the daemon knows this client again after a restart.
        client = {"id": os.urandom(6).hex(), "kind": "model", "toolsets": toolsets, "version": VERSION}
        self.hello = encode({"method": HELLO, "params": client})
        self.daemon: socket.socket | None = None
        self.initialize: Message | None = None
        self.pending: dict[object, Message] = {}
        self.resent: set[object] = set()
        self.from_client = bytearray()
        self.from_daemon = bytearray()
        self.to_daemon = bytearray()

    def run(self) -> None:
        while True:
            daemon = [self.daemon.fileno()] if self.daemon else []
            readable, writable, _ = select.select([0, *daemon], daemon if self.to_daemon else [], [])
            if writable:
                self.flush()
            if self.daemon and self.daemon.fileno() in readable:
                self.read_daemon(self.daemon)
            if 0 in readable:
                if not (received := os.read(0, 1 << 16)):
                    return
                for line in take_lines(self.from_client, received):
                    self.forward(line)
                if len(self.from_client) > LONGEST_MESSAGE:
                    del self.from_client[LONGEST_MESSAGE + 1 :]  # enough to know it by when it ends

    def forward(self, line: bytes) -> None:
        if len(line) > LONGEST_MESSAGE:
            self.refuse_oversized(line)
            return
        message = decode(line)
        method, parameters = message.get("method"), message.get("params")
        if method == "notifications/cancelled" and isinstance(parameters, dict):
            cancelled = parameters.get("requestId")
            self.pending.pop(cancelled if isinstance(cancelled, str | int) else None, None)
        is_request = method is not None and "id" in message
        if self.daemon is None and not (is_request and self.reconnect([message])):
            return  # only a request is worth starting a daemon for
        if is_request:
            self.pending[message["id"]] = message
        self.to_daemon += line
        self.flush()

    def refuse_oversized(self, line: bytes) -> None:
        import re

        found = re.search(rb'"id"\s*:\s*(\d+|"[\w.:-]*")', line[:200] + line[-200:])
        reason = f"The message is larger than the limit of {LONGEST_MESSAGE >> 20} MB, and was not run."
        self.answer(
            encode({"id": found and json.loads(found[1]), "error": {"code": -32600, "message": reason}})
        )

    def reconnect(self, waiting: list[Message]) -> bool:
        try:
            self.daemon = connect_or_start()
        except (Unreachable, OSError) as error:
            print(error, file=sys.stderr)
            for request in waiting:
                self.fail(request, str(error))
            return False
        self.daemon.setblocking(False)
        self.to_daemon += self.hello
        if self.initialize:
            self.to_daemon += encode({**self.initialize, "id": REPLAYED_ID})
            self.to_daemon += encode({"method": "notifications/initialized"})
        return True

    def flush(self) -> None:
        assert self.daemon
        try:
            del self.to_daemon[: self.daemon.send(self.to_daemon)]
        except BlockingIOError:
            pass
        except OSError:
            self.to_daemon.clear()  # reading will find the connection closed

    def read_daemon(self, daemon: socket.socket) -> None:
        try:
            received = daemon.recv(1 << 18)
        except ConnectionError:
            received = b""
        if not received:
            daemon.close()
            self.recover()
        for line in take_lines(self.from_daemon, received):
            message = decode(line)
            if message.get("id") == REPLAYED_ID:
                continue
            if "method" not in message:
                request = self.pending.pop(message.get("id"), {})
                self.resent.discard(message.get("id"))
                if request.get("method") == "initialize" and "result" in message:
                    self.initialize = request
            self.answer(line)

    def recover(self) -> None:
        """A call may have had its effect, so it fails. Other requests change nothing, and go once more."""
        self.daemon = None
        self.from_daemon.clear()
        self.to_daemon.clear()
        for request in list(self.pending.values()):
            if request["method"] == "tools/call" or request["id"] in self.resent:
                self.fail(request, INTERRUPTED)
        waiting = list(self.pending.values())
        if waiting and self.reconnect(waiting):
            self.resent = set(self.pending)
            self.to_daemon += b"".join(map(encode, waiting))

    def fail(self, request: Message, reason: str) -> None:
        self.pending.pop(request["id"], None)
        if request["method"] == "tools/call":
            content = [{"type": "text", "text": json.dumps({"error": reason})}]
            outcome: Message = {"result": {"content": content, "isError": True, "resultType": "complete"}}
        else:
            outcome = {"error": {"code": -32603, "message": reason}}
        self.answer(encode({"id": request["id"], **outcome}))

    @staticmethod
    def answer(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def parse_toolsets(arguments: list[str]) -> list[str] | None:
    # By hand, since importing argparse would add a fifth to the start-up time.
    match [part for argument in arguments for part in argument.split("=", 1)]:
        case []:
            return None
        case ["--tools", names]:
            toolsets = [name.strip() for name in names.split(",") if name.strip()]
            if unknown := set(toolsets) - set(TOOLSETS):
                sys.exit(f"Unknown toolset {', '.join(sorted(unknown))}. Choose from {', '.join(TOOLSETS)}.")
            return toolsets
        case ["-h" | "--help"]:
            print(USAGE)
            sys.exit()
    sys.exit(USAGE)


def main() -> None:
    try:
        Shim(parse_toolsets(sys.argv[1:])).run()
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit()

"""One page's WebSocket: who may have one, and calls and notices both ways."""

import hmac
import itertools
import json
import secrets
from contextlib import suppress
from typing import Any

import trio
from pydantic import BaseModel
from pydantic_core import to_json
from trio_websocket import ConnectionClosed, WebSocketConnection, WebSocketRequest

from backline.actors.runtime.messages import Json, Refusal

from .address import Address, host_of
from .protocol import Answer, ToPage, adapter, answer_type

HANDSHAKE_SECONDS = 10
LONGEST_PACKET = 32 << 20
OUTBOX_PACKETS = 1024


class Packet(BaseModel):
    id: int | None = None
    method: str | None = None
    params: Json = {}
    result: Json | None = None
    error: str | None = None


def encode(packet: Json) -> str | bytes:
    """Bytes under `payload` follow the JSON and a line feed."""
    params = dict(packet.get("params", {}))
    if (payload := params.pop("payload", None)) is None:
        return to_json(packet).decode()
    return to_json(packet | {"params": params}) + b"\n" + bytes(payload)


def decode(message: str | bytes) -> Packet:
    if isinstance(message, str):
        return Packet.model_validate_json(message)
    header, _, payload = message.partition(b"\n")
    packet = Packet.model_validate_json(header)
    (packet.result or packet.params)["payload"] = payload
    return packet


async def admit(request: WebSocketRequest, address: Address) -> WebSocketConnection | None:
    """The daemon proves the token first, so a page gives nothing away to a stranger on this port."""
    headers, host = dict(request.headers), host_of(address.link)
    # trio-websocket leaves Host out of `headers`, and has no public way to it.
    if headers.get(b"origin") != address.origin.encode() or request._event.host != host:
        await request.reject(403)
        return None
    socket = await request.accept()
    with (
        trio.move_on_after(HANDSHAKE_SECONDS),
        suppress(ConnectionClosed, ValueError, LookupError, TypeError),
    ):
        theirs, ours = json.loads(await socket.get_message())["challenge"], secrets.token_hex(16)
        await socket.send_message(
            json.dumps({"proof": address.sign(f"daemon {host} {theirs}"), "challenge": ours})
        )
        if hmac.compare_digest(
            json.loads(await socket.get_message())["proof"], address.sign(f"page {host} {ours}")
        ):
            return socket
    return None


class Link:
    def __init__(self, socket: WebSocketConnection) -> None:
        self.scope = trio.CancelScope()
        self.silent_beats = 0
        self.said_bye = False
        self.is_in_own_browser = False
        self.needs_click = False
        self._socket = socket
        self._ids = itertools.count(1)
        self._answers: dict[int, trio.MemorySendChannel[Packet]] = {}
        self._post, self._outbox = trio.open_memory_channel[Json](OUTBOX_PACKETS)

    @property
    def is_frozen(self) -> bool:
        return self.silent_beats > 1

    def send(self, **packet: Any) -> None:
        """Never waits. A page that has stopped reading is dropped."""
        try:
            self._post.send_nowait(packet)
        except trio.WouldBlock:
            self.scope.cancel()
        except trio.ClosedResourceError:
            pass

    def tell(self, call: ToPage[Any]) -> None:
        self.send(method=call.method, params=vars(call))

    async def ask(self, call: ToPage[Answer], within: float) -> Answer:
        request_id = next(self._ids)
        self._answers[request_id], answers = trio.open_memory_channel[Packet](1)
        self.send(id=request_id, method=call.method, params=vars(call))
        if self.scope.cancel_called:
            self._answers[request_id].close()
        try:
            with trio.fail_after(within):
                answer = await answers.receive()
        except trio.EndOfChannel:
            raise Refusal("The page went away before it answered.") from None
        except trio.TooSlowError:
            raise Refusal(f"The page did not answer within {within:g} s.") from None
        finally:
            del self._answers[request_id]
        if answer.error is not None:
            raise Refusal(answer.error[:1000])
        result: Answer = adapter(answer_type(type(call))).validate_python(answer.result)
        return result

    async def write(self) -> None:
        with suppress(ConnectionClosed):
            async for packet in self._outbox:
                await self._socket.send_message(encode(packet))

    async def receive(self) -> Packet | None:
        """The page's next call or notice, or None once it has gone. Answers are passed on meanwhile."""
        with suppress(ConnectionClosed):
            while True:
                packet = decode(await self._socket.get_message())
                self.silent_beats = 0
                if packet.method:
                    return packet
                if packet.id in self._answers:
                    with suppress(trio.WouldBlock):
                        self._answers[packet.id].send_nowait(packet)
        self.said_bye |= bool(self._socket.closed and self._socket.closed.code == 1001)  # "going away"
        return None

    def close(self) -> None:
        self.scope.cancel()
        self._post.close()
        for answer in self._answers.values():
            answer.close()

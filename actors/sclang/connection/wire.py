"""OSC over TCP, as sclang speaks it: each packet follows its size."""

import os
import socket
import struct
from contextlib import suppress
from typing import Any

import trio
from pythonosc.osc_message import OscMessage, ParseError

from backline.actors.formats.osc import bundle

QUICK_ACK = getattr(socket, "TCP_QUICKACK", None)
EMPTY_BUNDLE = bundle(None)


class Garbled(Exception):
    """The other end does not speak the protocol."""


class Wire:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._received = bytearray()
        self._frames_waiting = 0
        self._queue, self._outgoing = trio.open_memory_channel[bytes](float("inf"))

    def send(self, packet: bytes) -> None:
        """Never waits, so that a stuck sclang holds up nobody, and no packet is ever half sent."""
        frame = struct.pack(">I", len(packet)) + packet
        if not self._frames_waiting:
            # Straight out, since waking the sending task costs a tenth of a short call.
            with suppress(OSError):
                frame = frame[os.write(self._stream.socket.fileno(), frame) :]
        if frame:
            self._frames_waiting += 1
            self._queue.send_nowait(frame)

    async def keep_sending(self) -> None:
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            async for frame in self._outgoing:
                await self._stream.send_all(frame)
                self._frames_waiting -= 1

    async def receive(self, longest: int) -> tuple[str, list[Any]] | None:
        """The next message's address and arguments, or None at the end."""
        while True:
            if len(self._received) >= 4:
                end = 4 + struct.unpack_from(">I", self._received)[0]
                if end > longest:
                    raise Garbled
                if len(self._received) >= end:
                    break
            self._acknowledge()
            try:
                received = await self._stream.receive_some(1 << 18)
            except (trio.BrokenResourceError, trio.ClosedResourceError):
                return None
            if not received:
                return None
            self._received += received
        packet = bytes(self._received[4:end])
        del self._received[:end]
        try:
            parsed = OscMessage(packet)
        except (ParseError, ValueError, IndexError):
            raise Garbled from None
        return parsed.address, parsed.params

    def _acknowledge(self) -> None:
        """sclang holds a packet back until the one before is acknowledged, which takes 40 ms unless
        we hurry it."""
        if QUICK_ACK is None:
            self.send(EMPTY_BUNDLE)
        else:
            with suppress(OSError):
                self._stream.setsockopt(socket.IPPROTO_TCP, QUICK_ACK, 1)

"""Lines from a byte stream, in bounded memory."""

from typing import Self

import trio


class LineTooLong(Exception):
    pass


class Lines:
    """Iterates over a stream's lines, without their line feeds, until it ends or is closed."""

    def __init__(self, stream: trio.abc.ReceiveStream, longest: int) -> None:
        self._stream = stream
        self._longest = longest
        self._buffer = bytearray()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > self._longest:
                raise LineTooLong
            try:
                received = await self._stream.receive_some(1 << 16)
            except (trio.BrokenResourceError, trio.ClosedResourceError):
                received = b""
            if not received:
                raise StopAsyncIteration
            self._buffer += received
        if end > self._longest:
            raise LineTooLong
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line

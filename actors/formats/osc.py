"""OSC packets, for whoever sends to SuperCollider."""

import struct
import time

from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.parsing.osc_types import IMMEDIATELY, write_date


class Double(float):
    """Sent with 64 bits, where a float is sent with 32."""


Argument = int | float | str | bytes
LARGEST_FLOAT = 3e38


def message(address: str, *arguments: Argument) -> bytes:
    builder = OscMessageBuilder(address)
    for argument in arguments:
        builder.add_arg(argument, "d" if isinstance(argument, Double) else None)
    return builder.build().dgram


def bundle(at: float | None, *messages: bytes) -> bytes:
    """To be carried out at a `time.monotonic()` time, or with None at once."""
    stamp = write_date(IMMEDIATELY if at is None else at + (time.time() - time.monotonic()))
    return b"".join([b"#bundle\0", stamp, *(struct.pack(">I", len(each)) + each for each in messages)])


def as_number(value: object) -> float | None:
    """A pattern's value as a number that OSC can carry, if it is one."""
    return float(value) if isinstance(value, int | float) and abs(value) < LARGEST_FLOAT else None

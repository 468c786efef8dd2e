"""Which SysEx an instrument may be sent: only what its model lists as not touching stored memory."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from backline.actors.runtime.messages import Refusal

from ..child.wire import END_OF_SYSEX, SYSEX
from .fields import Channel, Data, DataHex, Hex

ROLAND, DATA_SET = 0x41, 0x12
# Longer messages overrun ALSA's buffer, and Roland's own packets hold 256 bytes.
LONGEST_SYSEX = 1024
RESET_SECONDS = 0.1


def decode(address: bytes) -> int:
    """Addresses have seven bits to a byte."""
    return sum(byte << 7 * place for place, byte in enumerate(reversed(address)))


def encode(number: int, size: int) -> bytes:
    return bytes(number >> 7 * place & 0x7F for place in reversed(range(size)))


def is_whole(message: bytes) -> bool:
    """A status byte inside would begin a second message, which no rule had seen."""
    return (
        len(message) > 2 and (message[0], message[-1]) == (SYSEX, END_OF_SYSEX) and max(message[1:-1]) < 128
    )


class Reset(Data):
    message: Hex
    wipes_sounds: bool = False

    @model_validator(mode="after")
    def _is_sysex(self) -> Self:
        if not is_whole(bytes.fromhex(self.message)):
            raise ValueError("a reset is one whole message, F0 to F7")
        return self


class SysexRules(Data):
    roland_model: DataHex | None = None
    device: DataHex = Field("10", max_length=2)
    temporary: tuple[tuple[DataHex, DataHex], ...] = ()  # Roland addresses, first and last
    parts: tuple[Channel, ...] = ()  # the channel of each part, in the order of their addresses
    prefixes: tuple[DataHex, ...] = ()  # how other harmless messages begin, after F0
    resets: tuple[Reset, ...] = ()
    gap_ms: float = Field(20, ge=0, le=500)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.temporary and not self.roland_model:
            raise ValueError("temporary addresses need roland_model")
        for first, last in self.temporary:
            if not len(first) == len(last) == len(self.temporary[0][0]) or first > last:
                raise ValueError(f"temporary {first} to {last}: give first then last, all of one length")
        for prefix in self.prefixes:
            if len(bytes.fromhex(prefix)) < 3 or bytes.fromhex(prefix)[0] == ROLAND:
                raise ValueError(f"prefix {prefix}: give three bytes or more; for Roland use temporary")
        return self

    @property
    def address_size(self) -> int:
        return len(bytes.fromhex(self.temporary[0][0])) if self.temporary else 3

    @property
    def _command(self) -> bytes:
        return bytes.fromhex(self.roland_model or "") + bytes([DATA_SET])

    def data_set(self, address: int, data: bytes) -> bytes:
        body = encode(address, self.address_size) + data
        head = bytes([SYSEX, ROLAND]) + bytes.fromhex(self.device) + self._command
        return head + body + bytes([-sum(body) % 128, END_OF_SYSEX])

    def is_addressed_by(self, message: bytes) -> bool:
        """Whatever the unit number: it can be changed on the panel, and 7F reaches every unit."""
        return bool(self.roland_model) and message[1] == ROLAND and message[3:].startswith(self._command)

    def written_by(self, message: bytes) -> range:
        body = message[3 + len(self._command) : -2]
        first = decode(body[: self.address_size])
        return range(first, first + len(body) - self.address_size)

    def is_temporary(self, written: range) -> bool:
        return bool(written) and any(
            decode(bytes.fromhex(first)) <= written[0] and written[-1] <= decode(bytes.fromhex(last))
            for first, last in self.temporary
        )

    def reset_of(self, message: bytes) -> Reset | None:
        return next((each for each in self.resets if bytes.fromhex(each.message) == message), None)

    def objection(self, message: bytes, may_wipe: bool) -> str | None:
        if reset := self.reset_of(message):
            if reset.wipes_sounds and not may_wipe:
                return (
                    "this reset wipes the sounds loaded into it. The person can allow it with "
                    '"allow_wipe": true in instruments.json'
                )
        elif self.is_addressed_by(message):
            if sum(message[3 + len(self._command) : -1]) % 128:
                return "the Roland checksum is wrong"
            if not self.is_temporary(self.written_by(message)):
                areas = ", ".join(f"{first} to {last}" for first, last in self.temporary) or "none"
                return f"it writes outside the temporary addresses ({areas})"
        elif not message[1:].startswith(tuple(bytes.fromhex(each) for each in self.prefixes)):
            return "its model does not list this message as temporary"
        return None


def check_sysex(message: bytes, receivers: Sequence[tuple[str, SysexRules, bool]]) -> None:
    """`receivers` are the id, rules and `allow_wipe` of each instrument on the cable, as all hear it."""
    if len(message) > LONGEST_SYSEX or not is_whole(message):
        raise Refusal(f"SysEx is one message of up to {LONGEST_SYSEX} bytes: F0, bytes below 80, F7.")
    objections = {name: rules.objection(message, may_wipe) for name, rules, may_wipe in receivers}
    concerned = [
        name for name, rules, _ in receivers if rules.is_addressed_by(message) or rules.reset_of(message)
    ]
    vetoes = [name for name in concerned if objections[name]]
    if vetoes or all(objections.values()):
        name = next(iter(vetoes or objections), None)
        reason = f"{name}: {objections[name]}" if name else "a port with no model: see save_midi_instrument"
        raise Refusal(f"SysEx {message[:12].hex(' ').upper()} was refused for {reason}.")

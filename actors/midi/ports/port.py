"""Finding a port by what a person calls it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from backline.actors.runtime.messages import Refusal

# ALSA's client number changes on a replug. It ends ALSA's names, and a2jmidid puts it in brackets.
CLIENT_NUMBER = re.compile(r" \d+:\d+$| \[\d+\]")


def steady_name(name: str) -> str:
    return CLIENT_NUMBER.sub("", name).strip()


@dataclass(frozen=True)
class Port:
    api: str
    name: str

    @property
    def steady_name(self) -> str:
        return steady_name(self.name)


class Ambiguous(Refusal):
    pass


def find_port(wanted: str, ports: Sequence[Port], not_these: Collection[str] = ()) -> Port | None:
    """By its whole name, or that name without numbers that change, or a part of it.

    `not_these` are known to be other devices, and so match only by their whole name.
    """
    words = steady_name(wanted).casefold()
    free = [port for port in ports if port.name not in not_these]
    for matches in (
        [port for port in ports if port.name == wanted],
        [port for port in free if port.steady_name.casefold() == words],
        [port for port in free if words and words in port.steady_name.casefold()],
    ):
        # A bridge shows one device under two systems. The first system reaches it directly.
        if names := [port.name for port in matches if port.api == matches[0].api]:
            if len(names) > 1:
                raise Ambiguous(f"{wanted!r} fits {len(names)} ports. Give more of the name.", valid=names)
            return matches[0]
    return None


def default_port(ports: Sequence[Port]) -> Port | None:
    """For `.midi()` with no name: as in Strudel the IAC bus, or else the only real port."""
    real = [port for port in ports if "Midi Through" not in port.name]
    real = [port for port in real if "IAC" in port.name][:1] or real
    if len(real) > 1:
        raise Ambiguous("There are several MIDI ports. Name one.", valid=[port.name for port in real])
    return real[0] if real else None

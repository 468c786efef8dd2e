"""Lists the system's ports whenever they change, and when asked."""

from typing import Any

import rtmidi

from .backend import APIS, CLIENT_PREFIX, JackWatch, client_name, run
from .wire import HEARTBEAT_SECONDS, Orders, report


class Lister:
    """Keeps its clients: making new ones for each listing is slow, and has exhausted ALSA's supply."""

    def __init__(self, api: str) -> None:
        self.api = api
        self._watch = JackWatch() if api == "jack" else None
        self._clients: dict[str, Any] = {}

    def works(self) -> bool:
        if not self._clients and (self._watch is None or self._watch.join()):
            try:
                for direction, kind in (("outputs", rtmidi.MidiOut), ("inputs", rtmidi.MidiIn)):
                    self._clients[direction] = kind(APIS[self.api], client_name(direction))
            except rtmidi.SystemError:
                self.close()
        return bool(self._clients)

    def ports(self) -> dict[str, list[str]]:
        return {
            direction: [name for name in client.get_ports() if name and CLIENT_PREFIX not in name]
            for direction, client in self._clients.items()
        }

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].delete()
        if self._watch:
            self._watch.leave()


def serve(wanted: str) -> None:
    compiled = rtmidi.get_compiled_api()
    listers = [Lister(api) for api in APIS if APIS[api] in compiled and wanted in ("auto", api)]
    orders, order, last = Orders(), None, None
    try:
        while True:
            try:
                found = {each.api: each.ports() for each in listers if each.works()}
            except rtmidi.RtMidiError:
                continue  # a port went while the list was being read
            report(**({"ports": found} if found != last else {}), done=order and order["id"])
            last = found
            order = orders.next(2 * HEARTBEAT_SECONDS)
    finally:
        for lister in listers:
            lister.close()


if __name__ == "__main__":
    run(serve)

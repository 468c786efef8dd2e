"""Passes on what arrives at an input, stamped before the daemon's own delays can touch it."""

import threading
import time
from typing import Any

import rtmidi

from .backend import Unplugged, opened, run
from .wire import HEARTBEAT_SECONDS, Orders, report


def serve(api: str, name: str) -> None:
    one_line_at_a_time = threading.Lock()

    def received(event: tuple[list[int], float], _: Any) -> None:
        at = time.monotonic()
        with one_line_at_a_time:
            report(at=at, message=event[0])

    with opened(rtmidi.MidiIn, api, name) as (port, is_plugged):
        port.ignore_types(sysex=True, timing=False, active_sense=True)
        port.set_callback(received)
        orders = Orders()
        try:
            while is_plugged():
                with one_line_at_a_time:
                    report()
                orders.next(HEARTBEAT_SECONDS)
            raise Unplugged
        finally:
            # Closing holds the GIL and waits for the thread that calls back, which needs the GIL.
            port.cancel_callback()


if __name__ == "__main__":
    run(serve)

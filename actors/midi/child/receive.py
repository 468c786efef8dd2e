"""Passes on what arrives at an input. It is timed here, since the daemon may be busy."""

import time
from typing import Any

import rtmidi

from backline.actors.runtime.worker_child import Daemon

from .backend import Unplugged, opened, run

LOOK_SECONDS = 0.25


def serve(daemon: Daemon, api: str, name: str) -> None:
    def received(event: tuple[list[int], float], _: Any) -> None:
        daemon.notify(at=time.monotonic(), message=event[0])

    with opened(rtmidi.MidiIn, api, name) as port:
        port.driver.ignore_types(sysex=True, timing=False, active_sense=True)
        port.driver.set_callback(received)
        try:
            while port.is_plugged():
                daemon.receive(LOOK_SECONDS)
            raise Unplugged
        finally:
            # Closing holds the GIL and waits for the thread that calls back, which needs the GIL.
            port.driver.cancel_callback()


if __name__ == "__main__":
    run(serve)

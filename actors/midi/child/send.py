"""Drives one output. It sleeps to absolute deadlines, and releases its notes however it is ended."""

import gc
import math
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import rtmidi

from backline.actors.formats.tempo_map import Segment, TempoMap

from .backend import Unplugged, opened, run
from .clock import ClockMaker
from .player import Player
from .wire import HEARTBEAT_SECONDS, MidiEvent, Orders, report

# Short enough to see a USB device go before it can be back.
LOOK_SECONDS = 0.1
# Chores wait for a moment in which nothing is due.
CHORE_SECONDS = 0.002
# Keeps a report within what a pipe that has room takes without blocking.
MOST_TIMINGS_REPORTED = 50


def raise_priority() -> None:
    """Real time where the user may have it, as audio users often do, and below JACK's own threads."""
    if sys.platform == "linux":
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))


class Sender:
    def __init__(self, port: Any, is_plugged: Callable[[], bool], bytes_per_second: float) -> None:
        self._is_plugged = is_plugged
        self._player = Player(port.send_message, bytes_per_second)
        self._clock = ClockMaker(port.send_message)
        self._settling: list[int] = []
        self._look_at = self._report_at = 0.0

    def serve(self) -> None:
        orders = Orders()
        while True:
            self._clock.advance(time.monotonic())
            self._player.advance(time.monotonic())
            now, due = time.monotonic(), min(self._clock.due, self._player.due)
            while self._settling and self._player.is_settled(now):
                report(done=self._settling.pop())
            if now >= self._look_at and (due - now > CHORE_SECONDS or now > self._look_at + LOOK_SECONDS):
                self._do_chores(now)
            wake = min(due, self._look_at if self._look_at > now else math.inf)
            if order := orders.next(wake - time.monotonic()):
                self._obey(order, time.monotonic())

    def _do_chores(self, now: float) -> None:
        self._look_at = now + LOOK_SECONDS
        if not self._is_plugged():
            raise Unplugged
        player = self._player
        # A daemon that has stopped reading must not hold up a note-off.
        if now >= self._report_at and select.select([], [1], [], 0)[1]:
            self._report_at = now + HEARTBEAT_SECONDS
            timings = [round(each * 1e6) for each in player.lateness[-MOST_TIMINGS_REPORTED:]]
            report(sent=player.sent, dropped=player.dropped, lateness_us=timings, past=now - player.slip(now))
            player.sent.clear()
            player.lateness.clear()
            player.dropped = 0

    def _obey(self, order: dict[str, Any], now: float) -> None:
        match order["do"]:
            case "play":
                self._player.add(MidiEvent(*event) for event in order["events"])
            case "clock":
                segments = tuple(Segment(**each) for each in order["segments"])
                self._clock.follow(TempoMap(segments) if segments else None, order["generation"], now)
            case "release":
                self._player.release(now, order["instrument"], order["only_piece"])
            case "release_stranded":
                self._player.release_stranded(order["notes"], order["channels"])
            case "hush":
                self.hush()
                report(done=order["id"])
            case "settle":
                self._settling.append(order["id"])

    def hush(self) -> None:
        self._clock.follow(None, 0, time.monotonic())
        self._player.release(time.monotonic())


def serve(api: str, name: str, bytes_per_second: str) -> None:
    with opened(rtmidi.MidiOut, api, name) as (port, is_plugged):
        sender = Sender(port, is_plugged, float(bytes_per_second))
        # Nothing here makes cycles, and a collection could fall on a deadline.
        gc.disable()
        raise_priority()
        try:
            sender.serve()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            sender.hush()


if __name__ == "__main__":
    run(serve)

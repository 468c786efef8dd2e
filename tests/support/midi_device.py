"""One port of a MIDI device on JACK, in a process of its own, since RtMidi does not survive a dead server.

NAME:in prints what arrives. NAME:out sends the timed messages that it reads.
"""

import json
import os
import sys
import time

import rtmidi

name, direction = sys.argv[1].split(":")
port = (rtmidi.MidiIn if direction == "in" else rtmidi.MidiOut)(rtmidi.API_UNIX_JACK, name)
if direction == "in":
    port.ignore_types(sysex=False, timing=False)
    port.set_callback(lambda event, _: os.write(1, f"{[time.monotonic(), event[0]]}\n".encode()))
port.open_virtual_port(direction)
for line in sys.stdin:
    for at, message in json.loads(line):
        time.sleep(max(at - time.monotonic(), 0))
        port.send_message(message)
if direction == "in":
    port.cancel_callback()
    time.sleep(0.02)
port.delete()
os._exit(0)

"""A MIDI device on JACK, in a process of its own, since RtMidi does not survive a dead server.

It prints what arrives at NAME:in, and sends from NAME:out the timed messages that it reads.
"""

import json
import os
import sys
import time

import rtmidi

name = sys.argv[1]
receiver = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, name)
receiver.ignore_types(sysex=False, timing=False)
receiver.set_callback(lambda event, _: os.write(1, f"{[time.monotonic(), event[0]]}\n".encode()))
receiver.open_virtual_port("in")
clients = [receiver]
if "keys" in sys.argv[2:]:
    sender = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, f"{name} keys")
    sender.open_virtual_port("out")
    clients.append(sender)
for line in sys.stdin:
    for at, message in json.loads(line):
        time.sleep(max(at - time.monotonic(), 0))
        sender.send_message(message)
receiver.cancel_callback()
time.sleep(0.02)
for client in clients:
    client.delete()
os._exit(0)

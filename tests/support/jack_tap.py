"""A JACK client that logs what reaches it, stamped in JACK's own thread. It ends with its server.

NAME audio FILE listens to every scsynth, and appends two doubles for each period: its time and its peak.
NAME midi FILE has the port NAME:in, logs its periods likewise, and prints each message after its time.
"""

import ctypes
import os
import struct
import sys
import time
from contextlib import suppress
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_ulong, c_void_p

NO_START_SERVER, IS_INPUT, IS_OUTPUT = 1, 1, 2
TYPES = {"audio": b"32 bit float mono audio", "midi": b"8 bit raw midi"}


class MidiEvent(ctypes.Structure):
    _fields_ = (("frame", c_uint32), ("size", c_size_t), ("data", c_void_p))


def function(name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((f"jack_{name}", libjack))


libjack = ctypes.CDLL("libjack.so.0")
get_buffer = function("port_get_buffer", c_void_p, c_void_p, c_uint32)
count_events = function("midi_get_event_count", c_uint32, c_void_p)
get_event = function("midi_event_get", c_int, POINTER(MidiEvent), c_void_p, c_uint32)
get_ports = function("get_ports", POINTER(c_char_p), c_void_p, c_char_p, c_char_p, c_ulong)
is_connected = function("port_connected_to", c_int, c_void_p, c_char_p)
connect = function("connect", c_int, c_void_p, c_char_p, c_char_p)
free = function("free", None, c_void_p)


@ctypes.CFUNCTYPE(c_int, c_uint32, c_void_p)
def process(frames, _):
    now, buffer, peak = time.monotonic(), get_buffer(port, frames), 0
    if kind == "audio":
        peak = max(map(abs, memoryview(ctypes.string_at(buffer, 4 * frames)).cast("f")))
    else:
        event = MidiEvent()
        for index in range(count_events(buffer)):
            get_event(event, buffer, index)
            os.write(1, f"{[now, list(ctypes.string_at(event.data, event.size))]}\n".encode())
    os.write(periods, struct.pack("dd", now, peak))
    return 0


@ctypes.CFUNCTYPE(None, c_void_p)
def shut_down(_):
    os._exit(0)


def connect_servers():
    if found := get_ports(client, b":out_1$", TYPES["audio"], IS_OUTPUT):
        for source in found:
            if not source:
                break
            if not is_connected(port, source):
                connect(client, source, f"{name}:in".encode())
        free(found)


name, kind, path = sys.argv[1:]
with suppress(PermissionError):
    os.nice(-15)
periods = os.open(path, os.O_WRONLY | os.O_APPEND)
client = function("client_open", c_void_p, c_char_p, c_int, c_void_p)(name.encode(), NO_START_SERVER, None)
assert client, "no JACK server"
register = function("port_register", c_void_p, c_void_p, c_char_p, c_char_p, c_ulong, c_ulong)
port = register(client, b"in", TYPES[kind], IS_INPUT, 0)
function("set_process_callback", c_int, c_void_p, type(process), c_void_p)(client, process, None)
function("on_shutdown", None, c_void_p, type(shut_down), c_void_p)(client, shut_down, None)
function("activate", c_int, c_void_p)(client)
while True:
    time.sleep(0.03)
    if kind == "audio":
        connect_servers()

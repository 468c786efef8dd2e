"""The children of test_worker.py."""

import os
import sys
import time
from pathlib import Path

from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.worker_child import Daemon

print("{ a remark before anything is set up")
heard = []


def echo(value):
    os.write(1, b"\0\0\0\1 half a line from a C library")
    return value


def note(value):
    heard.append(value[:1])


def notes():
    return heard


def refuse():
    raise Refusal("No such input.", devices=["a"])


def divide():
    return 1 / 0


def leave(status):
    print("first line\nlast line", file=sys.stderr)
    sys.exit(status)


def sleep(seconds):
    time.sleep(seconds)


def hold_the_gil(seconds):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        sum(range(1_000_000))
    return "done"


def chatter():
    for _ in range(1000):
        os.write(2, b"x" * 999 + b"\n")


def flood(path):
    for count in range(5000):
        daemon.notify(count=count, padding="x" * 1000)
    Path(path).write_text(str(daemon.is_behind))


async def under_trio():
    import trio

    from backline.actors.runtime.worker_channel import Channel

    async def wait(seconds):
        await trio.sleep(seconds)
        return await channel.ask("double", number=seconds)

    channel = Channel.to_daemon({"wait": wait})
    await channel.carry()


if sys.argv[1:] == ["trio"]:
    import trio

    trio.run(under_trio)
else:
    daemon = Daemon()
    daemon.notify(imported=sorted({"trio", "pydantic", "structlog"} & sys.modules.keys()))
    daemon.serve(echo, note, notes, refuse, divide, leave, sleep, hold_the_gil, chatter, flood)

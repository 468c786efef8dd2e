"""Work that needs numpy or holds the GIL, done by a child: one JSON request in, one JSON answer out."""

import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import trio

from backline.actors.runtime.actor import Context
from backline.actors.runtime.children import Child, python_module
from backline.actors.runtime.lines import Lines
from backline.actors.runtime.messages import Json, Refusal

LONGEST_ANSWER = 16 << 20
# The music comes first.
NICENESS = 10


class Worker:
    def __init__(self, child: Child) -> None:
        assert child.process.stdout
        self.child = child
        self._lines = Lines(child.process.stdout, LONGEST_ANSWER)

    @classmethod
    async def open(cls, context: Context, module: str, *arguments: str) -> "Worker":
        command = python_module(f"backline.actors.ear.{module}", *arguments)
        # numpy would start a thread for each core, and have no use for them.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        return cls(await context.open_child(command, stdin=pipe, stdout=pipe, env=environment))

    async def send(self, request: Json) -> None:
        assert self.child.process.stdin
        with suppress(trio.BrokenResourceError):  # `answer` says why
            await self.child.process.stdin.send_all(json.dumps(request).encode() + b"\n")

    async def answer(self) -> Json:
        if (line := await anext(self._lines, None)) is None:
            raise Refusal(f"Backline's helper process ended with status {await self.child.process.wait()}.")
        answer: Json = json.loads(line)
        if "error" in answer:
            raise Refusal(answer.pop("error"), **answer)
        return answer

    async def ask(self, request: Json) -> Json:
        await self.send(request)
        return await self.answer()


@asynccontextmanager
async def worker(context: Context, module: str) -> AsyncIterator[Worker]:
    opened = await Worker.open(context, module)
    try:
        yield opened
    finally:
        await opened.child.end(grace=0)


def say(answer: Json) -> None:
    print(json.dumps(answer), flush=True)


def serve(job: Callable[..., Json]) -> None:
    """The child's side."""
    os.nice(NICENESS)
    if request := sys.stdin.readline():
        try:
            say(job(**json.loads(request)))
        except Exception as error:
            say({"error": f"{job.__name__} failed: {error}"})

"""Long work that only tests' daemons have."""

import trio

from backline.actors.runtime.actor import Actor, handles
from backline.actors.runtime.jobs import answer_early, report_progress
from backline.actors.runtime.messages import Message
from backline.daemon.mcp.toolset import Call, Toolset

toolset = Toolset("midi")
may_finish = trio.Event()


class Grind(Message):
    cancellable = True


class Evaluate(Message):
    pass


class Mill(Actor):
    @handles
    async def grind(self, message: Grind):
        report_progress(0.25, "grinding")
        await may_finish.wait()
        return {"ground": True}

    @handles
    async def evaluate(self, message: Evaluate):
        answer_early({"timed_out": True}, "so far", code="1 + 1")
        await may_finish.wait()
        return {"value": 2}


def wire(rig):
    # This file is loaded once as wiring and once as tools, and the actor must know the tools' messages.
    from backline.daemon.tools import probe_jobs

    rig.supervisor.add("mill", probe_jobs.Mill)


@toolset.tool("changes")
async def grind(call: Call):
    return await call.ask("mill", Grind())


@toolset.tool("changes")
async def evaluate(call: Call):
    return await call.ask("mill", Evaluate())


@toolset.tool("changes")
async def finish(call: Call):
    may_finish.set()

"""Tools about the rig as a whole."""

import os
import sys

from backline.actors.runtime.messages import Json, Refusal
from backline.actors.runtime.ref import Status
from backline.daemon import VERSION
from backline.daemon.mcp.toolset import Call, Toolset

toolset = Toolset(
    "core",
    instructions="Backline plays a music rig that outlives this chat. Replies are true: read `status` and "
    "`problems`, and `news` for what happened since your last call. stop silences everything.",
)


@toolset.tool("changes", idempotent=True, callers=("model", "cli", "page"))
async def stop(call: Call) -> Json:
    """Silences everything at once: the page, MIDI, speech, waiting changes, and SuperCollider (an IDE
    only if Backline has made sound there). Anything that did not confirm is named."""
    call.rig.in_use = False  # first, so that a change made while it waits still counts
    unconfirmed = await call.rig.supervisor.stop(by_person=call.client.kind != "model")
    call.rig.in_use |= bool(unconfirmed)
    return {"stopped": not unconfirmed} | ({"unconfirmed": unconfirmed} if unconfirmed else {})


@toolset.tool("changes", callers=("model", "cli", "page"))
async def restart_device(call: Call, name: str) -> Status:
    """Restarts one actor, by its name in get_session_state. The others play on."""
    return await call.rig.supervisor.restart(name)


@toolset.tool("reads", callers=("cli",))
async def daemon_status(call: Call) -> Json:
    """The daemon's process id and version, and each actor's state."""
    return {"pid": os.getpid(), "version": VERSION, "actors": call.rig.supervisor.statuses()}


@toolset.tool("reads", callers=("cli",))
async def daemon_check_database(call: Call) -> Json:
    """Reads the whole database, repairs it if it is damaged, and renews its backup."""
    return await call.rig.safekeeping.check()


@toolset.tool("changes", callers=("cli",))
async def daemon_quit(call: Call) -> Json:
    """Silences everything and ends the daemon. Nothing resumes afterwards."""
    stopped = await stop(call)
    call.rig.quitting = True
    call.rig.ending.set()
    return stopped


@toolset.tool("changes", callers=("cli",))
async def daemon_restart(call: Call) -> Json:
    """Starts the daemon again, as the caller's version. What plays resumes."""
    if complaint := call.rig.settings_file.complaint:  # the person is restarting to take up this file
        raise Refusal(complaint)
    call.rig.restart(call.client.python or sys.executable)
    return {}

"""Long work that is under way."""

from typing import Annotated

from pydantic import Field

from backline.actors.runtime.messages import Json
from backline.daemon.mcp.toolset import Call, Toolset

from .arguments import ANYONE

toolset = Toolset("core")

JobId = Annotated[str, Field(max_length=20)]


@toolset.tool("changes", idempotent=True, callers=ANYONE)
async def cancel_job(call: Call, job: JobId) -> Json:
    """Cancels a call that answered `working`, by its `job`."""
    # The person may cancel anyone's work, and a model only its own.
    cancelled = call.rig.supervisor.jobs.cancel(job, call.client.id if call.client.kind == "model" else None)
    await cancelled.ended.wait()
    return {"cancelled": cancelled.scope.cancelled_caught, "tool": cancelled.tool}


@toolset.tool("reads", callers=("page",))
async def dismiss_job(call: Call, job: JobId) -> None:
    """Says that the page has shown this job's result."""
    call.rig.supervisor.jobs.dismiss(job)

"""The page, and the tools that the person calls from it."""

import trio

from backline.actors.page.memory import must_wake
from backline.actors.page.protocol import ACTORS, CallTool, ToolReply
from backline.actors.piece.messages import Accepted
from backline.actors.runtime.actor import Actor, Context
from backline.actors.runtime.ref import Status
from backline.daemon.mcp.clients import Client
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    person = Client("page", "page")
    first_change = trio.Event()

    async def call_tool(call: CallTool) -> ToolReply:
        outcome = await rig.tools.call(person, call.tool, call.arguments)
        return ToolReply(outcome.data, outcome.text, outcome.failed)

    def make(context: Context) -> Actor:
        from backline.actors.page.actor import Page

        rig.supervisor.ref("piece").wake()
        return Page(
            context,
            rig.settings.page,
            rig.store,
            {kind: rig.folder(kind) for kind in ("run", "cache")},
            samples=rig.supervisor.ref("samples"),
            transport=rig.supervisor.ref("transport"),
            outputs=rig.outputs,
            call_tool=call_tool,
            has_made_change=first_change.is_set,
        )

    rig.add_actor("page", make, sections=["page"], must_wake=must_wake)
    rig.listen(Accepted, lambda _: first_change.set())
    rig.listen(Status, lambda _: rig.supervisor.events.publish(ACTORS.show(rig.supervisor.statuses())))

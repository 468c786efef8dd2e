"""Requests from the page, with or without a show."""

from typing import Annotated

from pydantic import Field, StringConstraints

from backline.actors.page.messages import PageJoined
from backline.actors.runtime.actor import Actor, Context
from backline.actors.runtime.messages import Json
from backline.actors.show.messages import Answer, Dismiss, Pointed, Submit, TakeRequests
from backline.daemon.rig import Rig
from backline.daemon.toolset import Call, Toolset

toolset = Toolset("dj")

Id = Annotated[int, Field(ge=0, lt=1 << 53)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


@toolset.wiring
def wire(rig: Rig) -> None:
    def show(context: Context) -> Actor:
        from backline.actors.show.actor import Show

        return Show(context, rig.store, rig.clients.__contains__)

    ref = rig.supervisor.add("show", show)
    rig.cleanup.enter_context(rig.supervisor.events.listening(PageJoined, lambda _: ref.wake()))


@toolset.tool("changes", callers=("page",))
async def submit_request(call: Call, text: str, pointed: Pointed | None = None) -> Json:
    """Stores a request for the client."""
    return {"id": await call.ask("show", Submit(text, pointed))}


@toolset.tool("changes", idempotent=True, callers=("page",))
async def dismiss_request(call: Call, id: Id) -> Json:
    """Closes a request with no answer."""
    await call.ask("show", Dismiss(id))
    return {"id": id}


@toolset.tool("changes")
async def check_requests(call: Call) -> Json:
    """Takes the waiting `requests` from the page: `id`, `text`, and what was `pointed` at. Close each with
    `answering` on a change of the music, or with answer_request."""
    return await call.ask("show", TakeRequests(call.client.id, with_open=True))


@toolset.tool("changes", idempotent=True)
async def answer_request(call: Call, id: Id, message: Sentence) -> Json:
    """Closes a request with a sentence that the page shows under it."""
    return await call.ask("show", Answer(id, message))

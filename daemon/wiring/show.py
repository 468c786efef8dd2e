"""The radio show, and the limits on the client that runs it."""

from backline.actors.page.messages import PageJoined
from backline.actors.runtime.actor import Actor, Context
from backline.actors.runtime.messages import Json, Refusal
from backline.actors.show.memory import must_wake
from backline.actors.show.messages import STATE, Hosted, MentionRequests
from backline.daemon.mcp.clients import Client
from backline.daemon.rig import Rig

NEWS_SECONDS = 1.0


def wire(rig: Rig) -> None:
    # Its first call may come before the show is up.
    host = rig.store.recall(STATE, {}).get("host") if rig.supervisor.resuming else None

    def is_here(client: str) -> bool:
        return client in rig.clients and rig.clients[client].kind == "model"

    def note_host(hosted: Hosted) -> None:
        nonlocal host
        host = hosted.client

    def limit_host(client: Client, power: str) -> None:
        if client.id == host and not getattr(rig.settings.show, f"allow_{power}"):
            raise Refusal(
                "Refused while this client runs a show, because a show reads text from strangers. "
                f"The person can end the show, or set allow_{power} = true under [show] in config.toml."
            )

    async def waiting_requests(client: Client) -> list[Json]:
        shown = rig.supervisor.events.displayed.get("requests")
        any_waiting = shown and any(request["state"] == "waiting" for request in shown.data)
        if not (show.status.state == "starting" or (show.is_up and any_waiting)):
            return []
        can_play = rig.tools.has_toolset(client, "strudel")
        return await show.ask(MentionRequests(client.id), NEWS_SECONDS) if can_play else []

    def make(context: Context) -> Actor:
        from backline.actors.show.actor import Show

        return Show(
            context,
            rig.store,
            is_here,
            piece=rig.supervisor.ref("piece"),
            transport=rig.supervisor.ref("transport"),
            speech=rig.supervisor.ref("speech"),
        )

    show = rig.add_actor("show", make, must_wake=must_wake)
    rig.listen(Hosted, note_host)
    rig.listen(PageJoined, lambda _: show.wake())
    rig.limits.add(limit_host)
    rig.news_sources.append(waiting_requests)

"""The radio show, the requests from the page, and the limits on the clients that read them."""

from backline.actors.page.messages import PageJoined
from backline.actors.page.protocol import REQUESTS
from backline.actors.runtime.actor import Actor, Context
from backline.actors.runtime.messages import Json
from backline.actors.show.limits import ShowLimits
from backline.actors.show.memory import must_wake, must_wake_requests
from backline.actors.show.messages import MentionRequests
from backline.daemon.mcp.clients import Client
from backline.daemon.rig import Rig

NEWS_SECONDS = 1.0


def wire(rig: Rig) -> None:
    def connected() -> set[str]:
        return {client.id for client in rig.clients.values() if client.kind == "model"}

    def limit(client: Client, power: str) -> None:
        if client.kind == "model":
            ShowLimits(rig.store, connected).require(client.id, power, rig.settings.show)

    async def waiting_requests(client: Client) -> list[Json]:
        any_waiting = any(each["state"] == "waiting" for each in REQUESTS.latest(rig.supervisor.events) or ())
        if not (requests.status.state == "starting" or (requests.is_up and any_waiting)):
            return []
        can_play = rig.tools.has_toolset(client, "strudel")
        return await requests.ask(MentionRequests(client.id), NEWS_SECONDS) if can_play else []

    def make_show(context: Context) -> Actor:
        from backline.actors.show.actor import Show

        others = {name: rig.supervisor.ref(name) for name in ("piece", "transport", "speech")}
        return Show(context, rig.store, connected, **others)

    def make_requests(context: Context) -> Actor:
        from backline.actors.show.requests.actor import Requests

        return Requests(context, rig.store, connected, piece=rig.supervisor.ref("piece"))

    rig.limits.add(limit)
    show = rig.add_actor("show", make_show, must_wake=must_wake)
    requests = rig.add_actor("requests", make_requests, must_wake=must_wake_requests)
    rig.listen(PageJoined, lambda _: show.wake())
    rig.listen(PageJoined, lambda _: requests.wake())
    rig.news_sources.append(waiting_requests)

"""The show and the requests in the test's own process, with a stand-in for the piece."""

from contextlib import asynccontextmanager
from dataclasses import replace

from backline.actors.piece.messages import Accepted, Change, Changed, GetState, NewCode, PieceState
from backline.actors.runtime.actor import Actor, handles
from backline.actors.runtime.messages import ClientLeft
from backline.actors.runtime.store import Store
from backline.actors.show.actor import Show
from backline.actors.show.messages import CollectRequests, StartShow
from backline.actors.show.requests.actor import Requests
from tests.support.supervising import supervising, unused

SILENCE = PieceState(True, False, None, None, "running", None, None, 0, None, None, False)


class Desk:
    def __init__(self, supervisor, store, music):
        desk, self.times_asked = self, 0

        class Piece(Actor):
            @handles
            async def get_state(self, message: GetState):
                desk.times_asked += 1
                return music

        self.supervisor, self.store = supervisor, store
        self.here = {"ann", "bob"}
        others = {name: unused(supervisor, name) for name in ("transport", "speech")}
        piece = others["piece"] = supervisor.add("piece", Piece)
        self.show = supervisor.add("show", lambda run: Show(run, store, self.here.copy, **others))
        self.ask = supervisor.add(
            "requests", lambda run: Requests(run, store, self.here.copy, piece=piece)
        ).ask

    async def start_show(self, client):
        await self.show.ask(StartShow(client, None, epoch=self.supervisor.stops.epoch))

    @property
    def shown(self):
        return self.supervisor.events.displayed["requests"].data

    async def take(self, client):
        return [each["text"] for each in (await self.ask(CollectRequests(client)))["requests"]]

    def leave(self, client):
        self.here.remove(client)
        self.supervisor.events.publish(ClientLeft(client))

    def change_music(self, client, version, status="playing", what=None, **options):
        change = Change(what or NewCode(""), "client", client, epoch=self.supervisor.stops.epoch, **options)
        self.supervisor.events.publish(Accepted(change, Changed(status, version, 120, 0.5, [])))


@asynccontextmanager
async def open_desk(folder, **music):
    """`music` is what the piece says of its state."""
    store = Store(folder / "state.db")
    async with supervising(store, resuming=True) as supervisor:
        yield Desk(supervisor, store, replace(SILENCE, **music))
    await store.settled()
    store.close()

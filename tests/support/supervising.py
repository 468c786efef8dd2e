"""A supervisor in the test's own process."""

import tempfile
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

import trio

from backline.actors.runtime.actor import Actor
from backline.actors.runtime.store import Store
from backline.actors.runtime.supervisor import Supervisor


class InstantStore(Store):
    """Uses no thread, since a simulated clock would race past one."""

    async def transact(self, work):
        await trio.lowlevel.checkpoint()
        with self._db:
            self._db.execute("BEGIN")
            return work(self._db)


@asynccontextmanager
async def supervising(store=None, resuming=False):
    with ExitStack() as cleanup:
        if store is None:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory())
            store = cleanup.enter_context(closing(InstantStore(Path(folder, "test.db"))))
        async with trio.open_nursery() as nursery:
            supervisor = Supervisor(nursery, store, resuming)
            try:
                yield supervisor
            finally:
                await supervisor.shut_down()


def unused(supervisor, name):
    """A reference to give to an actor whose test does not need that neighbour."""
    return supervisor.add(name, Actor)

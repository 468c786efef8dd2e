"""Edits that were played with no daemon are stored once, however often they are offered."""

from types import SimpleNamespace

import trio

from backline.actors.page.messages import EditsOffered
from backline.actors.page.protocol import EditsStored, UnsentEdits
from backline.actors.piece.history import History
from backline.actors.piece.playback import PlaybackState
from backline.actors.piece.unsent_edits import OfferedEdits
from backline.actors.runtime.events import Events
from backline.actors.runtime.store import Store


async def test_edits_are_stored_once_and_do_not_displace_a_later_version(tmp_path):
    store, listeners, confirmed = Store(tmp_path / "store.db"), {}, []
    history, state = History(store), PlaybackState(None, False, lambda _: False)
    await history.open()

    async def confirm(message):
        confirmed.append(message.stored)

    context = SimpleNamespace(listen=listeners.__setitem__, publish=Events().publish)
    offered = OfferedEdits(context, state, history, SimpleNamespace(ask=confirm), lambda: None)

    async def offer(base, *codes):
        listeners[EditsOffered](EditsOffered((UnsentEdits("id", base, codes),)))
        await offered.store(trio.lowlevel.checkpoint)
        return confirmed.pop()

    assert await offer(None, "a", "b") == await offer(None, "a", "b") == EditsStored("id", 2, 2)
    assert await offer(None, "a", "b", "b", "a") == EditsStored("id", 4, 3)
    assert state.head == 3

    state.version = (await history.add("later", 3, "model", None)).id
    assert await offer(3, "left in a closed tab") == EditsStored("id", 1, 5)
    assert ((await history.get(5)).parent, state.head) == (3, 4)

    assert await offer(0, "of unknown base") == EditsStored("id", 1, 6)
    assert ((await history.get(6)).parent, state.head) == (4, 6)
    store.close()

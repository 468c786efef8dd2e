import socket
from contextlib import suppress

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from backline.actors.formats.osc import message
from backline.actors.sclang.connection.post import PostWindow
from backline.actors.sclang.connection.wire import Garbled, Wire
from backline.actors.sclang.messages import Evaluate
from tests.support.supercollider import audio as audio
from tests.support.supercollider import sclang_actor


async def received(data, piece):
    """What a wire makes of `data` when it comes in pieces of this size."""
    ours, theirs = map(trio.SocketStream, trio.socket.socketpair(socket.AF_UNIX))
    wire, messages = Wire(ours), []

    async def send():
        async with theirs:
            for start in range(0, len(data), piece):
                await theirs.send_all(data[start : start + piece])

    async with ours, trio.open_nursery() as nursery:
        nursery.start_soon(send)
        with suppress(Garbled):
            while each := await wire.receive(1000):
                messages.append(each)
        nursery.cancel_scope.cancel()
    return messages


def framed(packet):
    return len(packet).to_bytes(4) + packet


@given(st.lists(st.binary(min_size=1, max_size=200), max_size=5), st.integers(1, 50), st.binary(max_size=40))
def test_messages_arrive_whole_however_they_are_cut_and_whatever_follows(blobs, piece, junk):
    data = b"".join(framed(message("/bl", blob)) for blob in blobs) + framed(junk)
    assert trio.run(received, data, piece)[: len(blobs)] == [("/bl", [blob]) for blob in blobs]


@given(st.lists(st.text("ab\n", max_size=6)))
def test_the_post_window_has_the_same_lines_however_they_are_cut(pieces):
    window = PostWindow(pytest.fail)
    for piece in pieces:
        window.add(piece)
    assert window.recent(1000, "") == "".join(pieces).splitlines()


def test_a_flood_of_errors_is_one_piece_of_news_and_bounded_memory():
    news = []
    window = PostWindow(lambda line, passed_over: news.append(line))
    window.add("ERROR: again\n" * 20_000 + "x" * 1_000_000)
    lines = window.recent(100_000, "")
    assert news == ["ERROR: again"] and len(lines) == 5001 and lines[-1].endswith("x [cut]")


async def test_sclang_takes_the_empty_bundles_that_hurry_it_on_macos(audio, home, monkeypatch):
    monkeypatch.setattr("backline.actors.sclang.connection.wire.QUICK_ACK", None)
    async with sclang_actor(home, audio, monkeypatch) as (_, sclang):
        answer = await sclang.ask(Evaluate("0.1.wait; 1 + 1", 30, epoch=0))
        assert (answer.data["result"], answer.text) == ("2", None)

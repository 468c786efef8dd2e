"""Speaking to scsynth directly, which works however busy sclang is."""

import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import trio
from pythonosc.osc_message import OscMessage

from backline.actors.formats.osc import bundle, message

from ..connection.session import Server

# Within a bundle, this keeps the failures of what follows out of the post window.
QUIETLY = message("/error", -1)
ROOT, HEAD, TAIL, BEFORE = 0, 0, 1, 2
# sclang counts its nodes from the bottom, and gives this range only to a server's 32nd client.
FIRST_OWN_NODE = 0x7E000000


class Node(NamedTuple):
    id: int
    parent: int
    synthdef: str | None  # None for a group


def read_tree(fields: Iterator[Any], parent: int = -1) -> Iterator[Node]:
    node, children = next(fields), next(fields)
    yield Node(node, parent, next(fields) if children < 0 else None)
    for _ in range(children):
        yield from read_tree(fields, node)


def send(server: Server, *packets: bytes) -> None:
    """A server that has gone is noticed elsewhere."""
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.setblocking(False)
        for packet in packets:
            with suppress(OSError):
                udp.sendto(packet, (server.host, server.port or 0))


async def ask(server: Server, packet: bytes, reply: str) -> list[Any]:
    """Waits for ever on a server that is silent: give it a deadline."""
    with trio.socket.socket(type=socket.SOCK_DGRAM) as udp:
        await udp.sendto(packet, (server.host, server.port))
        while (answer := OscMessage(await udp.recv(1 << 16))).address != reply:
            pass
        return answer.params


async def nodes(server: Server) -> list[Node]:
    return list(
        read_tree(iter((await ask(server, message("/g_queryTree", ROOT, 0), "/g_queryTree.reply"))[1:]))
    )


async def carry_out(server: Server, *messages: bytes) -> None:
    await ask(server, bundle(None, QUIETLY, *messages, message("/sync", 0)), "/synced")


async def free_all(server: Server, spared: Collection[int]) -> None:
    freeing = message("/g_freeAll", ROOT)
    if spared:
        others = [node.id for node in await nodes(server) if node.parent == ROOT and node.id not in spared]
        freeing = message("/n_free", *others)
    await carry_out(server, message("/clearSched"), freeing, message("/g_new", server.group, HEAD, ROOT))

"""Where the page is served, and the secrets that guard it. Both outlast the daemon, for reconnects."""

import hmac
import secrets
import socket
from contextlib import ExitStack
from dataclasses import dataclass

from backline.actors.runtime.messages import Refusal
from backline.actors.runtime.store import Store

from .memory import ADDRESS, StoredAddress

LOOPBACK = "127.0.0.1"
PORTS_TRIED = 20


def host_of(listening: socket.socket) -> str:
    return f"{LOOPBACK}:{listening.getsockname()[1]}"


def bind(ports: list[int]) -> socket.socket:
    """Listens on the first of these that is free."""
    for port in ports:
        try:
            return socket.create_server((LOOPBACK, port))
        except (OSError, OverflowError) as error:
            reason = error
    raise Refusal(f"No port is free for the page: {reason}")


@dataclass(frozen=True)
class Address:
    token: str
    stage: socket.socket  # the page and its sounding frame
    backstage: socket.socket  # the frames that check and render
    link: socket.socket

    @classmethod
    async def claim(cls, wanted_port: int, store: Store, cleanup: ExitStack, is_in_use: bool) -> "Address":
        """A page that plays knows only the last address, so while it `is_in_use` that is kept for a stop."""
        last = store.get(ADDRESS)
        wanted_port = last.wanted_port if last and is_in_use else wanted_port
        token = last.token if last else secrets.token_urlsafe(32)
        ports = last.ports if last and last.wanted_port == wanted_port else (wanted_port, 0, 0)
        nearby = range(wanted_port, wanted_port + PORTS_TRIED) if wanted_port else ()
        choices = ([ports[0], *nearby, 0], [ports[1], 0], [ports[2], 0])
        sockets = [cleanup.enter_context(bind(each)) for each in choices]
        bound = tuple(each.getsockname()[1] for each in sockets)
        store.set_soon(ADDRESS, StoredAddress(token=token, wanted_port=wanted_port, ports=bound))
        await store.settled()
        return cls(token, *sockets)

    @property
    def origin(self) -> str:
        return f"http://{host_of(self.stage)}"

    @property
    def url(self) -> str:
        """A fragment is never sent to a server, nor passed on as a referrer."""
        return f"{self.origin}/#token={self.token}"

    def sign(self, text: str) -> str:
        return hmac.new(self.token.encode(), text.encode(), "sha256").hexdigest()

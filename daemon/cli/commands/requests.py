"""Requests from the page, in a terminal or for a client's background listener."""

import time
from collections.abc import Iterator
from contextlib import suppress

import click

from backline.actors.runtime.messages import Refusal
from backline.daemon.cli.remote import Remote

POLL_SECONDS = 600
RETRY_SECONDS = 0.5


def coming_lines(client: str | None) -> Iterator[str]:
    """Outlasts restarts of the daemon, but starts no second one: that would undo `backline quit`."""
    first = Remote.started()
    answer = first.call("watch_requests", client=client)
    remote: Remote | None = first
    while not answer["off"]:
        yield from answer.pop("lines", ())
        with suppress(ConnectionError, TimeoutError, Refusal):
            if remote := remote or Remote.if_running():
                after = answer["latest"]
                answer = remote.call("watch_requests", after=after, client=client, seconds=POLL_SECONDS)
                continue
        remote = None
        time.sleep(RETRY_SECONDS)


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Go on to print each new one, until Ctrl-C.")
@click.option("--client", metavar="ID", help="Only those that wake this client; ends when it turns them off.")
def requests(follow: bool, client: str | None) -> None:
    """Print the open requests from the page, a line each. It takes none away from a client."""
    lines = (
        coming_lines(client) if follow else Remote.started().call("watch_requests", client=client)["lines"]
    )
    for line in lines:
        click.echo(line)


commands = [requests]

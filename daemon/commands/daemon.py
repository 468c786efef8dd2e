"""Running the daemon, and calling its tools."""

import json

import click

from backline.daemon.remote import Remote


@click.command()
def run() -> None:
    """Run the daemon in the foreground."""
    from backline.daemon import process

    process.run(detach=False)


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
def call(tool: str, arguments: str) -> None:
    """Call any tool, as a client would."""
    answer = Remote.started().attempt(tool, json.loads(arguments))
    click.echo(json.dumps(answer.data, ensure_ascii=False))
    if answer.text:
        click.echo(answer.text)
    raise SystemExit(answer.failed)


commands = [run, call]

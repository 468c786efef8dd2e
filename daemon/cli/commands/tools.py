"""Calling tools from a shell, and reading about them."""

import base64
import json
import sys
from typing import IO

import click

from backline.daemon.cli.remote import Remote


def complete_tool(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    from backline.daemon.cli.tool_docs import documented_tools

    return [tool.name for tool in documented_tools() if tool.name.startswith(begun)]


@click.command()
@click.argument("tool", shell_complete=complete_tool)
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.option("--png", type=click.File("xb", lazy=True), help="Save the reply's picture in this new file.")
def call(tool: str, arguments: str, png: IO[bytes] | None) -> None:
    """Call any tool, as a client would.

    \b
      backline call get_session_state
      backline call set_tempo '{"bpm": 124}'
      backline call set_code - < arguments.json

    The reply is one line of JSON, followed by any code or program output. The exit code is 1 if the tool
    failed. `backline tools` lists the tools.
    """
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
        if not isinstance(parsed, dict):
            raise ValueError("not an object")
    except (ValueError, RecursionError) as error:
        advice = f"""{error}. Write it like '{{"bpm": 124}}', with the single quotes."""
        raise click.BadParameter(advice, param_hint="JSON") from None
    answer = Remote.started().attempt(tool, parsed)
    click.echo(json.dumps(answer.data, ensure_ascii=False))
    if answer.text:
        click.echo(answer.text)
    if answer.png_base64 and png:
        png.write(base64.b64decode(answer.png_base64))
    elif answer.png_base64:
        click.echo("The reply has a picture too. --png FILE saves it.", err=True)
    raise SystemExit(int(answer.failed))


@click.command()
@click.argument("tool", required=False, shell_complete=complete_tool)
@click.option("--markdown", is_flag=True, help="Print the whole reference.")
def tools(tool: str | None, markdown: bool) -> None:
    """List the tools, or show one with its arguments."""
    from backline.daemon.cli import tool_docs

    if tool:
        click.echo(tool_docs.entry(tool_docs.find(tool)))
    else:
        click.echo(tool_docs.manual() if markdown else tool_docs.index())


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands.

    \b
    It completes options, tools and actors too. Add one line to your shell's start-up file:
      ~/.bashrc                   eval "$(backline completion bash)"
      ~/.zshrc                    eval "$(backline completion zsh)"
      ~/.config/fish/config.fish  backline completion fish | source
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "backline", "_BACKLINE_COMPLETE", f"{shell}_source")


commands = [call, tools, completion]

"""`backline`, the command line."""

import importlib
import pkgutil
import sys

import click

from backline.actors.runtime.messages import Refusal

from . import VERSION, commands
from .connection import Unreachable


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION)
def backline() -> None:
    """One background daemon that lets any MCP client play a whole music rig."""


def main() -> None:
    for found in pkgutil.iter_modules(commands.__path__):
        for command in importlib.import_module(f"{commands.__name__}.{found.name}").commands:
            backline.add_command(command)
    try:
        backline()
    except (Refusal, Unreachable, OSError) as error:
        sys.exit(f"backline: {error}")

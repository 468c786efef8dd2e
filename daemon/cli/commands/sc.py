"""The bridge class for the SuperCollider IDE."""

from pathlib import Path

import click

from backline.daemon import paths
from backline.daemon.cli.remote import Remote


@click.group()
def sc() -> None:
    """Connect your SuperCollider IDE."""


@sc.command()
def install() -> None:
    """Add the bridge class to your SuperCollider extensions."""
    from backline.actors.sclang.hosts import install

    folder = install.install(Path(paths.folder("run")))
    click.echo(f"Installed in {folder}.")
    click.echo(
        "Recompile once (Language > Recompile Class Library). From then on the IDE attaches by itself."
    )
    # A daemon that was started before this has not opened its port yet.
    if (remote := Remote.if_running()) and (note := remote.call("sc_setup_listener_scd_path").get("note")):
        click.echo(note)


@sc.command()
def uninstall() -> None:
    """Remove the bridge class."""
    from backline.actors.sclang.hosts import install

    if install.uninstall():
        click.echo("Removed. An IDE that is running stays attached until its next recompile.")
    else:
        click.echo("The bridge was not installed.")


commands = [sc]

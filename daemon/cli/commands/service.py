"""Installing the daemon as a service."""

import click

from .daemon import NOT_RUNNING_CODE


@click.command()
@click.argument("action", type=click.Choice(["install", "uninstall", "status"]))
@click.option("--print", "only_print", is_flag=True, help="Show the files, and change nothing.")
@click.option("--platform", type=click.Choice(["linux", "macos"]), help="By default, this machine's.")
def service(action: str, only_print: bool, platform: str | None) -> None:
    """Have systemd or launchd look after the daemon.

    \b
    install    writes your user units or agent, and takes over from a daemon that runs
    uninstall  removes them, and keeps your settings and data
    status     exits with 0 if the service is active, and with 3 if not

    A service is optional. It brings the daemon back after a crash even when no client is calling.
    """
    from backline.daemon.cli.service import service_for
    from backline.daemon.settings_file import require_usable_file

    chosen = service_for(platform)
    if only_print:
        for path, text in chosen.files().items():
            click.echo(f"# {path}", err=path.suffix == ".plist")  # XML must come first
            click.echo(text)
    elif action == "install":
        require_usable_file()
        chosen.install()
        click.echo(f"The service {chosen.name} is installed and running:")
        click.echo("\n".join(f"  {path}" for path in chosen.files()))
    elif not chosen.is_installed():
        click.echo("The service is not installed.")
        raise SystemExit(NOT_RUNNING_CODE if action == "status" else 0)
    elif action == "uninstall":
        chosen.uninstall()
        click.echo("The service is removed. Your settings and data are kept; `backline config` says where.")
    elif not chosen.runs_this_program():
        click.echo("The service runs another copy of Backline. `backline service install` makes it this one.")
        raise SystemExit(0 if chosen.is_active() else NOT_RUNNING_CODE)
    elif chosen.is_active():
        click.echo(f"The service {chosen.name} is active.")
    else:
        click.echo("The service is installed, but not active. `backline service install` starts it.")
        raise SystemExit(NOT_RUNNING_CODE)


commands = [service]

"""Running the daemon, looking at it and ending it."""

import json
import time

import click

from backline.actors.runtime.messages import Json, Refusal
from backline.daemon import VERSION
from backline.daemon.cli.remote import Remote
from backline.daemon.cli.silence import Silenced, has_ever_run, silence
from backline.daemon.connection import connect_or_start, daemon_holds_lock

NOT_RUNNING = "The daemon is not running."
NOT_RUNNING_CODE = 3  # as `systemctl status` has it
LAST_STEPS_SECONDS = 2
STATE_COLOURS = {"running": "green", "waiting": "yellow", "restarting": "yellow", "failed": "red"}


@click.command()
@click.option("--service", is_flag=True, help="As systemd and launchd run it: take over from another daemon.")
def run(service: bool) -> None:
    """Run the daemon in the foreground.

    Its log goes to the terminal too, and Ctrl-C silences everything and ends it. Clients and the other
    commands start a daemon by themselves, so this is for watching one work.
    """
    from backline.daemon import process

    process.run("service" if service else "foreground")


def require_silence(silenced: Silenced) -> None:
    if silenced.killed_daemon:
        click.echo("The daemon did not answer, and was killed.", err=True)
    if silenced.unconfirmed:
        raise Refusal("Not everything confirmed that it is silent.", **silenced.unconfirmed)


@click.command()
def hush() -> None:
    """Silence everything now.

    The page, MIDI, SuperCollider and speech stop, and waiting changes are dropped. This also works if
    the daemon has died, and a frozen one is replaced. The exit code is 1 if some part did not confirm.
    """
    if not has_ever_run():
        click.echo(NOT_RUNNING)
        return
    silenced = silence("stop")
    try:
        require_silence(silenced)
        click.echo("Silent.")
    finally:
        # What has not confirmed is stopped as soon as it reconnects, for which it needs a daemon.
        if not silenced.remote and (silenced.killed_daemon or silenced.unconfirmed):
            connect_or_start().close()


def describe(actor: Json, width: int) -> str:
    notes = [f"{key} {actor[key]}" for key in ("pid", "restarts") if actor[key]]
    if actor["last_error"]:
        notes.append(" ".join(actor["last_error"].split()))
    state = click.style(f"{actor['state']:<10}", fg=STATE_COLOURS.get(actor["state"]))
    return f"  {actor['name']:<{width}}  {state}  {', '.join(notes)}"


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(as_json: bool) -> None:
    """Show the daemon and the state of each actor.

    \b
    idle        not asked for yet
    waiting     its device is absent
    restarting  it crashed, and is on its way back
    failed      it crashed too often; the next request tries again

    It never starts a daemon. The exit code is 3 if none runs.
    """
    remote = Remote.if_running()
    found = remote.call("daemon_status") if remote else {"pid": None, "version": VERSION, "actors": []}
    found.pop("news", None)
    if as_json:
        click.echo(json.dumps(found, ensure_ascii=False))
    elif remote:
        click.echo(f"Backline {found['version']}, pid {found['pid']}")
        width = max((len(actor["name"]) for actor in found["actors"]), default=0)
        for actor in found["actors"]:
            click.echo(describe(actor, width))
        if found["version"] != VERSION:
            click.echo(f"This command is version {VERSION}. `backline restart` switches the daemon to it.")
    else:
        click.echo(f"{NOT_RUNNING} It starts when a client or a command needs it.")
    if not remote:
        raise SystemExit(NOT_RUNNING_CODE)


def complete_actor(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    remote = Remote.if_running()
    actors = remote.call("daemon_status")["actors"] if remote else []
    return [actor["name"] for actor in actors if actor["name"].startswith(begun)]


@click.command()
@click.argument("actor", required=False, shell_complete=complete_actor)
def restart(actor: str | None) -> None:
    """Restart one actor, or the daemon.

    Restart the daemon after an upgrade. An open page plays on, the rest resumes, and clients stay
    connected. `backline status` names the actors.
    """
    if actor:
        found = Remote.started().call("restart_device", name=actor)
        click.echo(describe(found, 0).strip())
        raise SystemExit(0 if found["state"] == "running" else 1)
    if remote := Remote.if_running():
        remote.call("daemon_restart")
        remote.wait_until_closed()
    else:
        from backline.daemon.settings_file import require_usable_file

        require_usable_file()
    found = Remote.started().call("daemon_status")
    click.echo(f"Backline {found['version']} is running, pid {found['pid']}.")


def wait_for_lock() -> None:
    """Not for long, since a lock that is still held may be that of a client's new daemon."""
    deadline = time.monotonic() + LAST_STEPS_SECONDS
    while daemon_holds_lock() and time.monotonic() < deadline:
        time.sleep(0.01)


@click.command("quit")
def quit_daemon() -> None:
    """Silence everything and end the daemon.

    Nothing resumes afterwards. A daemon that does not answer is killed, and what a dead one left playing
    is silenced. A client's next call starts a new one.
    """
    if not has_ever_run():
        click.echo(NOT_RUNNING)
        return
    silenced = silence("daemon_quit")
    if silenced.remote:
        silenced.remote.wait_until_closed()
        wait_for_lock()
    require_silence(silenced)
    had_ended = not (silenced.remote or silenced.killed_daemon)
    click.echo("Silent. The daemon had already ended." if had_ended else "The daemon has ended.")


commands = [run, hush, status, restart, quit_daemon]

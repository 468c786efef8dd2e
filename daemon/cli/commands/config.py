"""Showing the settings in force."""

import json
import re
from typing import Any

import click

from backline.actors.runtime.messages import Refusal
from backline.daemon import paths


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def config(as_json: bool) -> None:
    """Show the settings, and where Backline keeps things.

    This is config.toml merged with the defaults, with secrets masked. If that file has a mistake, it
    shows the last good settings, which stay in force, and then names the mistake and exits with 1.
    """
    from backline.daemon.settings_file import SettingsFile

    file = SettingsFile()
    if file.good_content is not None:
        show(file.current.model_dump_json(), as_json, is_last_good=bool(file.mistake))
    if file.complaint:
        raise Refusal(file.complaint)


def show(dumped: str, as_json: bool, is_last_good: bool) -> None:
    from backline.daemon.settings import settings_path

    # The model masks its secret keys, but a password can also sit in a URL.
    settings = json.loads(re.sub(r'://[^/"]*@', "://**********@", dumped))
    places = {"settings": str(settings_path())}
    places |= {kind: paths.folder(kind) for kind in ("data", "cache", "logs", "exports")}
    places["socket"] = paths.socket_path()
    if as_json:
        click.echo(json.dumps({"paths": places, "settings": settings}, ensure_ascii=False))
        return
    if is_last_good:
        places["settings"] += " (not in force, so these are the last good settings)"
    elif not settings_path().exists():
        places["settings"] += " (not there, so these are the defaults)"
    for kind, path in places.items():
        click.echo(f"# {kind:<9}{path}")
    for section, values in settings.items():
        if values:
            click.echo(f"\n[{section}]")
        for key, value in values.items():
            click.echo(f"# {key} is not set" if value is None else f"{key} = {toml(value)}")


commands = [config]

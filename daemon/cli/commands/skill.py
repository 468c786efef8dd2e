"""The Agent Skill for the radio show."""

from pathlib import Path

import click

from backline.actors.runtime.files import replacing
from backline.actors.runtime.messages import Refusal
from backline.actors.show.skill import SKILL


@click.group()
def skill() -> None:
    """The Agent Skill that teaches a client to run a radio show."""


@skill.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="~/.claude/skills")
@click.option("--overwrite", is_flag=True, help="Replace a skill of that name which differs.")
def install(folder: Path, overwrite: bool) -> None:
    """Copy the skill into a client's FOLDER of skills, by default Claude Code's ~/.claude/skills."""
    target, text = folder.expanduser() / SKILL.parent.name / SKILL.name, SKILL.read_bytes()
    if target.exists() and target.read_bytes() != text and not overwrite:
        raise Refusal(f"{target} differs from this version's, and was left alone. --overwrite replaces it.")
    with replacing(target) as file:
        file.write(text)
    click.echo(f"Installed {target}")


@skill.command()
def path() -> None:
    """Print the skill's folder in the package, for a client that wants it uploaded."""
    click.echo(SKILL.parent)


commands = [skill]

"""The Agent Skill for the show. Its text is also the `dj` prompt."""

from pathlib import Path

SKILL = Path(__file__).with_name("backline-dj") / "SKILL.md"

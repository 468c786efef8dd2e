"""What a client may be refused. Tools name the power that they need, and wiring adds the rules."""

from collections.abc import Callable

from .mcp.clients import Client

# Raises a `Refusal` if this client may not use this power.
Rule = Callable[[Client, str], None]


class Limits:
    def __init__(self) -> None:
        self._rules: list[Rule] = []

    def add(self, rule: Rule) -> None:
        self._rules.append(rule)

    def require(self, client: Client, power: str) -> None:
        for rule in self._rules:
            rule(client, power)

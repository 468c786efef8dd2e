"""When a supervisor starts an actor again."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    budget: int = 5  # crashes in a row before the actor is left `failed`
    first_backoff: float = 0.05
    longest_backoff: float = 5.0
    healthy_after: float = 10.0  # a run this long refills the budget
    # How often an absent device is looked for. With `math.inf` it is looked for only when someone asks.
    absent_retry: float = 2.0

    def backoff(self, crashes: int) -> float:
        return min(self.first_backoff * 2.0 ** (crashes - 1), self.longest_backoff)


DEFAULT_POLICY = Policy()

"""Which states the actors were in when a stop came."""

from collections import Counter

from tests.support.traps import TRAPS

STATES = ("idle", "starting", "running", "waiting", "restarting", "failed")


def every_state(shuffler, actors):
    """Each actor in each state that takes a trap. The other two come about by themselves."""
    pairs = [(actor, state) for actor in actors for state in TRAPS]
    return shuffler.sample(pairs, len(pairs))


class StatesReached(Counter):
    def add(self, status):
        """`status` is the reply of daemon_status just before a stop."""
        self.update((actor["name"], actor["state"]) for actor in status["actors"])

    @property
    def actors(self):
        return sorted({actor for actor, _ in self})

    def missed(self):
        return [(actor, state) for actor in self.actors for state in STATES if not self[actor, state]]

    def table(self):
        rows = [("Stops while", STATES)]
        rows += [(actor, [self[actor, state] or "-" for state in STATES]) for actor in self.actors]
        return "\n".join(f"{name:16}" + "".join(f"{cell:>11}" for cell in cells) for name, cells in rows)

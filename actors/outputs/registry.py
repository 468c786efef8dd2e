"""The outputs that a piece can name. Each is added by its own wiring, so the core knows none by name."""

from collections.abc import Iterator, Sequence

from backline.actors.runtime.ref import Ref

from .messages import Cue, Output, PlayCues


class Outputs:
    def __init__(self) -> None:
        self._added: dict[str, tuple[Output, Ref]] = {}

    def add(self, output: Output, actor: Ref) -> None:
        """The actor handles `VetCues`, `PlayCues` and `Hush`."""
        self._added[output.method] = (output, actor)

    def __iter__(self) -> Iterator[Output]:
        return (output for output, _ in self._added.values())

    def actor(self, method: str) -> Ref:
        return self._added[method][1]

    def play(self, method: str, cues: Sequence[Cue], epoch: int) -> None:
        actor = self.actor(method)
        # After a daemon restart, the cues of a page that played on are what wakes an output.
        if actor.status.state == "idle":
            actor.wake()
        actor.tell(PlayCues(tuple(cues), epoch=epoch))

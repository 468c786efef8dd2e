"""MIDI instruments."""

from backline.actors.midi.memory import must_wake
from backline.actors.midi.messages import INSTRUMENTS_FILE
from backline.actors.outputs.messages import Output
from backline.actors.runtime.actor import Actor, Context
from backline.actors.runtime.ref import Status
from backline.actors.transport.messages import Clock
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.midi.actor import Midi

        return Midi(
            context,
            rig.settings.midi,
            rig.folder("config"),
            rig.store,
            rig.supervisor.ref("transport"),
            rig.supervisor.ref("page"),
        )

    midi = rig.add_actor("midi", make, sections=["midi"], must_wake=must_wake, output=Output("midi"))

    def wake_if_listed() -> None:
        # A listed instrument may want clock, or give it, though no note ever goes to it.
        if not midi.is_up and (rig.folder("config") / INSTRUMENTS_FILE).exists():
            midi.wake()

    rig.listen(Clock, lambda _: wake_if_listed())
    rig.listen(Status, lambda status: wake_if_listed() if status.name == "page" else None)

"""The transport."""

from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.transport.actor import Transport

        return Transport(context)

    rig.add_actor("transport", make)

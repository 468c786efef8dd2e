"""The output to SuperDirt."""

from backline.actors.outputs.messages import Output
from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.osc.actor import Osc

        settings = rig.settings.supercollider
        return Osc(context, str(settings.superdirt_host), settings.superdirt_port)

    address = ["supercollider.superdirt_host", "supercollider.superdirt_port"]
    rig.add_actor("osc", make, sections=address, output=Output("osc", target="none"))

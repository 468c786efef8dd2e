"""The output to SuperDirt."""

from backline.actors.outputs.messages import Output
from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.osc.actor import Osc

        return Osc(
            context, str(rig.settings.supercollider.superdirt_host), rig.settings.supercollider.superdirt_port
        )

    rig.add_actor("osc", make, sections=["supercollider"], output=Output("osc", target="none"))

"""The sounds that Strudel code can name."""

from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig
from backline.daemon.toolset import Toolset

toolset = Toolset("strudel")


@toolset.wiring
def wire(rig: Rig) -> None:
    def samples(context: Context) -> Actor:
        from backline.actors.samples.actor import Samples

        return Samples(context, rig.folder("cache") / "samples")

    rig.supervisor.add("samples", samples)

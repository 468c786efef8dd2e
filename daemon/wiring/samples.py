"""The sample cache."""

from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.samples.actor import Samples

        return Samples(context, rig.settings.samples, rig.folder("cache") / "samples", rig.folder("config"))

    rig.add_actor("samples", make, sections=["samples"])

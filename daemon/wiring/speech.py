"""The voice."""

from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.speech.actor import Speech

        return Speech(
            context,
            rig.settings.speech,
            rig.supervisor.ref("page"),
            rig.folder("cache"),
            rig.settings.samples.download,
        )

    rig.add_actor("speech", make, sections=["speech", "samples.download"])

"""SuperCollider."""

from backline.actors.outputs.messages import Output
from backline.actors.runtime.actor import Actor, Context
from backline.actors.sclang.hosts.install import is_installed
from backline.actors.sclang.memory import must_wake
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.sclang.actor import Sclang

        return Sclang(context, rig.settings.supercollider, rig.store, rig.folder("run"))

    sclang = rig.add_actor(
        "sclang",
        make,
        sections=["supercollider.mode", "supercollider.sclang"],
        must_wake=must_wake,
        output=Output("sc", target="pattern", title="supercollider"),
    )
    # Waking opens the port that an IDE connects to.
    if rig.settings.supercollider.mode != "managed" and is_installed():
        sclang.wake()

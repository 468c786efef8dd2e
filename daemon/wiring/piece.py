"""The piece."""

from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.piece.actor import Piece

        return Piece(
            context,
            rig.store,
            rig.supervisor.ref("page"),
            rig.supervisor.ref("transport"),
            rig.outputs,
            rig.folder("run") / "playing",
        )

    rig.add_actor("piece", make)

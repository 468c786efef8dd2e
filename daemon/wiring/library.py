"""The DJ's library."""

from backline.actors.library.memory import must_wake
from backline.actors.runtime.actor import Actor, Context
from backline.daemon.rig import Rig


def wire(rig: Rig) -> None:
    def make(context: Context) -> Actor:
        from backline.actors.library.actor import LibraryActor

        return LibraryActor(
            context, rig.settings.library, rig.settings.lexicon, rig.store, rig.folder("config")
        )

    rig.add_actor("library", make, sections=["library", "lexicon"], must_wake=must_wake)

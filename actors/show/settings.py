from backline.actors.runtime.settings import Section


class ShowSettings(Section):
    """What the client that runs a show may still do, although it reads text from strangers."""

    allow_supercollider: bool = False
    allow_library_writes: bool = False
    allow_any_path: bool = False
    allow_overwrite: bool = False

from backline.actors.runtime.settings import Section


class ShowSettings(Section):
    """What a client may still do after it has run a show, or has read strangers' text in one."""

    allow_supercollider: bool = False
    allow_library_writes: bool = False
    allow_any_path: bool = False
    allow_overwrite: bool = False

from backline.actors.runtime.settings import Section


class AudioSettings(Section):
    # The only devices that may be opened. "Scarlett@3-4" takes those channels in place of the first two.
    inputs: tuple[str, ...] = ()

from backline.actors.runtime.settings import Section


class AudioSettings(Section):
    inputs: tuple[str, ...] = ()

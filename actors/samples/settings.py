from backline.actors.runtime.settings import Section


class SamplesSettings(Section):
    folders: tuple[str, ...] = ()
    download: bool = True

from backline.actors.runtime.settings import Section


class MidiSettings(Section):
    pass

"""Strudel's drum names in General MIDI. Live MIDI and exported MIDI files both use this table."""

from typing import NamedTuple

DRUM_CHANNEL = 9  # counted from 0


class GeneralMidiDrum(NamedTuple):
    key: int
    # What instruments' drum maps call it, likeliest first, in lower case without spaces or punctuation.
    spellings: tuple[str, ...]


_SNARE = GeneralMidiDrum(38, ("acousticsnare", "snaredrum1", "snaredrum", "snare"))
_RIM = GeneralMidiDrum(37, ("sidestick", "rimshot", "sidestickrimshot", "rs"))

DRUMS = {
    "bd": GeneralMidiDrum(36, ("bassdrum1", "kickdrum1", "bassdrum", "kick", "acousticbassdrum")),
    "sd": _SNARE,
    "sn": _SNARE,
    "hh": GeneralMidiDrum(42, ("closedhihat", "closehihat", "closedhat", "ch")),
    "oh": GeneralMidiDrum(46, ("openhihat", "openhihat1", "openhat")),
    "cp": GeneralMidiDrum(39, ("handclap", "clap", "hc")),
    "rim": _RIM,
    "rm": _RIM,
    "lt": GeneralMidiDrum(45, ("lowtom1", "lowtom")),
    "mt": GeneralMidiDrum(47, ("midtom1", "lowmidtom", "midtom")),
    "ht": GeneralMidiDrum(50, ("hightom1", "hightom")),
    "cr": GeneralMidiDrum(49, ("crashcymbal1", "crashcymbal", "crash", "cc")),
    "rd": GeneralMidiDrum(51, ("ridecymbal1", "ridecymbal", "ride", "rc")),
    "cb": GeneralMidiDrum(56, ("cowbell",)),
    "tb": GeneralMidiDrum(54, ("tambourine",)),
    "sh": GeneralMidiDrum(70, ("shaker", "maracas")),
    "perc": GeneralMidiDrum(63, ("openhiconga", "openhighconga", "highconga")),
}
DRUM_KEYS = {name: drum.key for name, drum in DRUMS.items()}

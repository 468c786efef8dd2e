"""MIDI ports and the instruments on them."""

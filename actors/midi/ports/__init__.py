"""The system's MIDI ports, and what is sent to them."""

"""Turning a piece's cues and `send_midi`'s steps into MIDI events."""

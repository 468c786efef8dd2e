"""MIDI that comes in: phrases to capture, and a clock to follow."""

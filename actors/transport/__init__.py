"""The tempo map that the whole rig plays to."""

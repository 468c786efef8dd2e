"""Versions of the music, and the order of changes to it."""

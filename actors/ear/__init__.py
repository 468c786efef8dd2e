"""Listening and recording."""

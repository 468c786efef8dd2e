"""The voice of the show."""

"""Changes to the library and its audio files, and their undo."""

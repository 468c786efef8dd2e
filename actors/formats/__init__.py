"""File and wire formats, as plain functions that any actor may use."""

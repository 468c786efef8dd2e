"""Turning a version into files, faster than it plays."""

"""Measuring sound. All of it runs in a child process."""

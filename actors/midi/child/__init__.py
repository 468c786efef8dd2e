"""The processes that touch RtMidi, which can spin with the GIL held, or segfault, when JACK dies.

Each is a worker with a loop of its own. They import little beyond the standard library, so that a
replacement is playing within a beat.
"""

"""The processes that touch RtMidi, which can spin with the GIL held, or segfault, when JACK dies.

They import little beyond the standard library, so that a replacement is playing within a beat.
Each reads orders on stdin and writes reports on stdout, as JSON lines, and ends when stdin does.
"""

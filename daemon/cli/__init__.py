"""`backline`, the command line."""

"""Requests, the queue of pieces and the set list."""

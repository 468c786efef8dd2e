"""Lexicon's player and its control actions."""

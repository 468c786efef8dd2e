"""Talking to the bridge inside one sclang."""

"""The DJ's library."""

"""Questions about the library, and exports from it."""

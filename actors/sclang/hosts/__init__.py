"""The places where code runs: an sclang of our own, or the person's IDE."""

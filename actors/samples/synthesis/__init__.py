"""Makes the built-in sounds. It needs numpy, so it runs only in a child of the daemon."""

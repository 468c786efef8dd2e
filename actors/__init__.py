"""One package an actor, on top of `runtime`."""

"""`.osc()`: events for SuperDirt."""

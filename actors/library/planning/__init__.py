"""What mixes with what, and the search for a set."""

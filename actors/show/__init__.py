"""The radio show. The show actor has the set list and the queue, and the requests actor the requests."""

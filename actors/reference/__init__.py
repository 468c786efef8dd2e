"""Facts about Strudel for clients: the pinned version's own function entries, and topics of ours."""

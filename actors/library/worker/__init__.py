"""The process that answers the library's requests."""

"""The DJ library's tools."""

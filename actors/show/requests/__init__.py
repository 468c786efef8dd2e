"""Requests from the page, with or without a show."""

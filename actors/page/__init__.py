"""The browser and the link to it."""

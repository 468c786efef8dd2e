"""The dj toolset: the radio show, requests from the page, and the prompts."""

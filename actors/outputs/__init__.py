"""The actors that play a piece's events beyond the page, and what they are sent."""

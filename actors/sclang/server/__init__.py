"""The audio server: booting it, playing notes on it, hearing it and silencing it."""

"""Reading other programs' instrument definitions as models."""

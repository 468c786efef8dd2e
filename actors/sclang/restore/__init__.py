"""Saving definitions, and running them again in a new sclang."""

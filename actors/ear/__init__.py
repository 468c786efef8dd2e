"""Listening, recording and export."""

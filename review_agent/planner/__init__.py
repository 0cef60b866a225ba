"""Decide which step reads which file."""

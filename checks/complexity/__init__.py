"""Complexity rules."""

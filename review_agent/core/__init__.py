"""Frozen types that every other layer shares."""

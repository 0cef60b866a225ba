"""The rules, one a file, and what they know about libraries."""

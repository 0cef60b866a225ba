"""A pull-request reviewer for Python."""

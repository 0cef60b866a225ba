"""Performance rules."""

"""Turn values that are spliced into SQL into bound parameters."""

"""One abstract interpreter, and the function summaries that carry its results across calls."""

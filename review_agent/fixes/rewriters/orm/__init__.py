"""Load with a query what a loop would fetch row by row."""

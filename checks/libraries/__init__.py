"""What the analysis knows about libraries: one table each."""

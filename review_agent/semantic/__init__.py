"""What source code means: syntax trees, definitions, imports and classes."""

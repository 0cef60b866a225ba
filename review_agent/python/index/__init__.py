"""Names across files: imports, subclasses and callers. Found by text search, confirmed by parsing."""

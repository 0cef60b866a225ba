"""One file at a time: parsing, lowering, scopes, and what encloses what."""

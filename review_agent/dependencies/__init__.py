"""Find the advisories that a change brings in. Only `kinds` is imported unless the change edits a manifest."""

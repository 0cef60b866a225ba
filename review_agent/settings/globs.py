"""Path patterns, written as in `.gitignore`."""

from __future__ import annotations

from collections.abc import Iterable


class Globs:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        """Raises `ValueError` for a pattern that is not valid."""
        self.patterns = tuple(patterns)
        self._spec = None
        if self.patterns:
            from pathspec import GitIgnoreSpec

            self._spec = GitIgnoreSpec.from_lines(self.patterns)

    def match(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Globs) and other.patterns == self.patterns

    def __hash__(self) -> int:
        return hash(self.patterns)

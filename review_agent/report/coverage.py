"""The line beside the verdict that says what it rests on. Each changed file is counted in it once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from review_agent.core.detection import Category
from review_agent.core.review import OTHER_FILE, Coverage, Review
from review_agent.core.words import counted

_MOST_KINDS = 5


def coverage_line(review: Review) -> str:
    """As in "2 Python files analysed; 1 TypeScript file not analysed, checked for secrets only." May be empty."""
    gaps = {gap.path for gap in review.gaps}
    groups: dict[tuple[int, str], list[Coverage]] = defaultdict(list)
    for row in review.coverage:
        groups[_treatment(row, row.path in gaps)].append(row)
    parts = [f"{_files(groups[key])} {key[1]}" for key in sorted(groups, key=lambda key: (key[0], len(key[1]), key))]
    if skipped := {note.path for note in review.skipped} - {row.path for row in review.coverage}:
        parts.append(f"{counted(len(skipped), 'file')} skipped")
    return "; ".join(parts) + "." if parts else ""


def _treatment(row: Coverage, has_gap: bool) -> tuple[int, str]:
    """Its place in the line, and its words."""
    if has_gap:
        return 1, "not checked in full"
    if row.deleted:
        return 4, "deleted"
    if row.analysed:
        categories = [category for category in get_args(Category) if category in row.checks]
        if not categories:
            return 2, f"analysed by {_listed(row.tools)}"
        is_whole = len(categories) == len(get_args(Category))
        also = f", also by {_listed(row.tools)}" if row.tools else ""
        return 0, ("analysed" if is_whole else f"analysed for {_listed(categories)} only") + also
    if row.checks:
        return 2, f"not analysed, checked for {_listed(row.checks)} only"
    return 3, "not checked, as the settings ask"


def _files(rows: Sequence[Coverage]) -> str:
    counts = Counter(row.kind for row in rows if row.kind != OTHER_FILE).most_common(_MOST_KINDS)
    parts = [counted(count, kind) for kind, count in counts]
    if rest := len(rows) - sum(count for _, count in counts):
        parts.append(counted(rest, "other file" if parts else "file"))
    return _listed(parts)


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))

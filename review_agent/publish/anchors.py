"""Where GitHub takes an inline comment, by its own patch of the file. One bad anchor loses the whole review."""

from __future__ import annotations

import re
from collections.abc import Callable

from review_agent.core.records import record
from review_agent.core.review import Finding
from review_agent.report.escaping import visible

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")
_LONGEST_SUGGESTION = 60

IsPublic = Callable[[str, int], bool]
"""Whether a line of a file at head holds no secret, and so may be quoted."""


@record
class DiffLine:
    text: str
    stretch: int
    """Lines of one stretch follow each other in one hunk, with no deleted line between them."""


@record
class Anchor:
    first: int
    last: int
    suggestion: str | None = None
    """What replaces the lines from `first` to `last`."""


def head_lines(patch: str) -> dict[int, DiffLine]:
    """The added and context lines of a patch, by their number at head."""
    lines = {}
    number = stretch = 0
    for row in patch.split("\n"):
        if hunk := _HUNK.match(row):
            number, stretch = int(hunk[1]), stretch + 1
        elif row.startswith("-"):
            stretch += 1
        elif row.startswith(("+", " ")):
            lines[number] = DiffLine(row[1:], stretch)
            number += 1
    return lines


def anchor(finding: Finding, lines: dict[int, DiffLine], is_public: IsPublic) -> Anchor | None:
    """None for a finding outside the diff."""
    if finding.commit or finding.line not in lines:
        return None
    return _with_suggestion(finding, lines, is_public) or Anchor(finding.line, finding.line)


def _with_suggestion(finding: Finding, lines: dict[int, DiffLine], is_public: IsPublic) -> Anchor | None:
    """Only a fix that fits whole: half of one, such as a call without its import, would break the code."""
    edits = sorted(finding.fix.edits, key=lambda edit: (edit.start, edit.end)) if finding.fix else []
    if not edits or any(edit.path != finding.path for edit in edits):
        return None
    first, last = min(finding.line, edits[0].start), max(finding.line, *(edit.end for edit in edits))
    numbers = range(first, last + 1)
    if not _is_one_stretch(numbers, lines) or not all(is_public(finding.path, number) for number in numbers):
        return None
    rows = [lines[number].text + "\n" for number in numbers]
    ending = "\r\n" if any(row.endswith("\r\n") for row in rows) else "\n"
    for edit in reversed(edits):
        rows[edit.start - first : edit.end + 1 - first] = [edit.text.replace("\r\n", "\n").replace("\n", ending)]
    text = "".join(rows)
    # A suggestion must be exact, so one that cannot be shown as it is stays a diff.
    is_exact = visible(text) == text.replace("\r\n", "\n") and "\N{REPLACEMENT CHARACTER}" not in text
    return Anchor(first, last, text) if is_exact else None


def _is_one_stretch(numbers: range, lines: dict[int, DiffLine]) -> bool:
    if len(numbers) > _LONGEST_SUGGESTION or numbers[0] not in lines or numbers[-1] not in lines:
        return False
    return lines[numbers[0]].stretch == lines[numbers[-1]].stretch

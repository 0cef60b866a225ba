"""The code that a model is shown with some findings: each line once, however many traces pass it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from review_agent.core.detection import TraceStep
from review_agent.core.records import record
from review_agent.core.review import Finding
from review_agent.errors import Unreadable
from review_agent.llm.privacy import Privacy
from review_agent.llm.prompts import clipped
from review_agent.workspace import Workspace

LONGEST_LINE = 240
_NEAR = 2
_FAR = 30
_MOST_STEPS = 12

Listing = dict[str, dict[int, str]]
"""Lines by their number, by path."""


@record
class Case:
    finding: Finding
    wide: bool = False
    """With the functions around its lines, and not only their neighbours."""

    @property
    def trace(self) -> tuple[TraceStep, ...]:
        steps, half = self.finding.trace, _MOST_STEPS // 2
        return steps if len(steps) <= _MOST_STEPS else (*steps[:half], *steps[-half:])

    @property
    def places(self) -> list[tuple[str, int]]:
        """None for a finding of an earlier commit, whose line at head is some other line."""
        finding = self.finding
        return [] if finding.commit else [(finding.path, finding.line), *((at.path, at.line) for at in self.trace)]


class Evidence:
    def __init__(self, workspace: Workspace, privacy: Privacy) -> None:
        self._workspace = workspace
        self._privacy = privacy
        self._lines: dict[str, list[str]] = {}

    def listing(self, cases: Sequence[Case]) -> Listing:
        listing: Listing = defaultdict(dict)
        for case in cases:
            for path, line in case.places:
                listing[path].update(self._around(path, line, case.wide))
        return {path: dict(sorted(lines.items())) for path, lines in listing.items() if lines}

    def _around(self, path: str, line: int, wide: bool) -> Iterator[tuple[int, str]]:
        if path not in self._lines:
            self._lines[path] = self._privacy.lines(path)
        lines = self._lines[path]
        # A file that is not Python is mostly configuration, where a secret may stand under a name that says nothing.
        near = _NEAR if path.endswith((".py", ".pyw")) else 0
        first, last = line - near, line + near
        if wide and near and (span := self._function(path, line)):
            first, last = min(first, max(span[0], line - _FAR)), max(last, min(span[1], line + _FAR))
        for number in range(max(1, first), min(len(lines), last) + 1):
            yield number, clipped(lines[number - 1], LONGEST_LINE)

    def _function(self, path: str, line: int) -> tuple[int, int] | None:
        try:
            function = self._workspace.head_files.module(path).function_at(line)
        except Unreadable:
            return None
        return (function.first_line, function.last_line) if function else None

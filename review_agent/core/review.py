"""The result of a review. All text in it has its secrets masked, and none of it is safe as markup."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from review_agent.core.detection import Category, Confidence, Mend, Severity, TraceStep
from review_agent.core.plan import FileNote, Plan
from review_agent.core.records import record
from review_agent.core.routes import RouteRow
from review_agent.core.usage import Usage

Verdict = Literal["block", "incomplete", "warn", "pass"]
OTHER_FILE = "file"


@record
class Excerpt:
    """The lines around a finding, and the span to point at. Columns count characters from 0."""

    first_line: int
    lines: tuple[str, ...]
    span: tuple[int, int] | None = None
    """Start and end column on the finding's own line. None points at the whole line."""


@record
class Edit:
    """Replace lines `start` to `end`, inclusive, with `text`. With `end == start - 1` it inserts before `start`."""

    path: str
    start: int
    end: int
    text: str


@record
class Fix:
    """A patch that parses, removes the finding and brings no new one. Only a rule's is shown to keep behaviour."""

    author: Literal["rule", "model"]
    edits: tuple[Edit, ...]
    diff: str


@record
class Explanation:
    """Words from the model. `example` is code that was not checked."""

    text: str
    example: str = ""


@record
class Finding:
    rule: str
    category: Category
    severity: Severity
    cwe: tuple[int, ...]
    path: str
    line: int
    message: str
    fingerprint: str
    trace: tuple[TraceStep, ...] = ()
    reason: str = ""
    """The rule's own words on why this matters."""
    advice: str = ""
    function: str = ""
    other_routes: tuple[tuple[TraceStep, ...], ...] = ()
    """Further new routes into the same sink."""
    excerpt: Excerpt | None = None
    commit: str = ""
    """Set when the finding is only in this commit of the change, and no longer at head."""
    mend: Mend | None = field(default=None, repr=False)
    fix: Fix | None = None
    explanation: Explanation | None = None
    confidence: Confidence = "proven"
    assumption: str = ""
    """What is assumed, if it is only `likely`."""
    doubt: str = ""
    """Why it probably does not matter, if it is a hint."""
    joined_fingerprints: tuple[str, ...] = ()
    """Those of the other places that the same edit would cure."""
    tool: str = ""
    """The other tool whose result it is. Empty for our own."""
    also_reported_by: tuple[str, ...] = ()
    """The rules of other tools that report the same defect."""

    @property
    def is_minor(self) -> bool:
        """Whether reports give it only a row of a table."""
        return self.category == "complexity" and self.severity is Severity.LOW


@record
class Suppressed:
    """A finding that a comment hides, or that a person accepted."""

    finding: Finding
    marker: str
    reason: str = ""
    added_by_change: bool = False
    accepted_by: str = ""


@record
class Theme:
    """One rule that fires in several files."""

    rule: str
    summary: str
    paths: tuple[str, ...]
    count: int


@record
class Maintainability:
    """radon's maintainability index of a changed file, from 0 to 100."""

    path: str
    before: float | None
    after: float


@record
class Coverage:
    """The checks that one changed file got in full."""

    path: str
    analysed: bool
    """As code, and not only as text."""
    checks: tuple[str, ...]
    kind: str = OTHER_FILE
    deleted: bool = False
    tools: tuple[str, ...] = ()
    """Those of `checks` that are other tools."""


@record
class RuleInfo:
    """A rule's documentation, for reports that carry it."""

    id: str
    category: Category
    severity: Severity
    cwe: tuple[int, ...]
    summary: str
    reason: str
    advice: str


@record
class Review:
    verdict: Verdict
    verdict_reason: str
    plan: Plan
    findings: tuple[Finding, ...] = ()
    """Worst first."""
    fixed: tuple[Finding, ...] = ()
    """Findings of the base side that are gone, at their places on the base side."""
    suppressed: tuple[Suppressed, ...] = ()
    gaps: tuple[FileNote, ...] = ()
    skipped: tuple[FileNote, ...] = ()
    themes: tuple[Theme, ...] = ()
    maintainability: tuple[Maintainability, ...] = ()
    notices: tuple[str, ...] = ()
    """Single lines for the reader: the change edits the settings, the model did not answer."""
    common_causes: tuple[tuple[Category, str], ...] = ()
    """The model's words on what a step's findings share."""
    rules: tuple[RuleInfo, ...] = ()
    """The rules that the findings name."""
    usage: Usage = field(default_factory=Usage)
    fail_on: Severity = Severity.CRITICAL
    base_label: str = ""
    head_label: str = ""
    hints: tuple[Finding, ...] = ()
    """What the change introduced and probably does not matter."""
    lists_hints: bool = False
    """Whether reports list the hints. Otherwise they only count them."""
    coverage: tuple[Coverage, ...] = ()
    fail_on_by_category: tuple[tuple[Category, Severity | None], ...] = ()
    """The categories that block at another severity than `fail_on`. None never blocks."""
    routes: tuple[RouteRow, ...] = ()
    """Those that the change adds or removes, or whose guards it alters."""

    def blocks(self, finding: Finding) -> bool:
        floor = self.floor_of(finding.category)
        return floor is not None and finding.severity.rank >= floor.rank

    def floor_of(self, category: Category) -> Severity | None:
        return dict(self.fail_on_by_category).get(category, self.fail_on)

    @property
    def minor_findings(self) -> tuple[Finding, ...]:
        """Those that fold into one table. One that blocks is told in full."""
        return tuple(it for it in self.findings if it.is_minor and not self.blocks(it))

    @property
    def main_findings(self) -> tuple[Finding, ...]:
        return tuple(it for it in self.findings if not it.is_minor or self.blocks(it))

    @property
    def listed_hints(self) -> tuple[Finding, ...]:
        return self.hints if self.lists_hints else ()

"""Turn compared defects into findings: placed, masked, given the team's severity, and suppressed or not."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Hashable
from dataclasses import field, replace

from review_agent.baseline.defects import Comparison, Outcome
from review_agent.core.detection import Detection, Severity, Site, TraceStep
from review_agent.core.plan import FileNote
from review_agent.core.records import mutable
from review_agent.core.review import Finding, RuleInfo, Suppressed
from review_agent.errors import Unreadable
from review_agent.executor.grouping import MOST_OTHER_ROUTES, joined, shared_mend
from review_agent.executor.policy import rate
from review_agent.rule.base import Rule, TextRule
from review_agent.workspace import Side, Workspace
from review_agent.workspace.suppression import Marker

_CATEGORIES = ("security", "performance", "complexity")


@mutable
class Results:
    findings: list[Finding] = field(default_factory=list)
    hints: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    suppressed: list[Suppressed] = field(default_factory=list)
    gaps: list[FileNote] = field(default_factory=list)

    def extend(self, other: Results) -> None:
        self.findings += other.findings
        self.hints += other.hints
        self.fixed += other.fixed
        self.suppressed += other.suppressed
        self.gaps += other.gaps


def rule_info(rule: Rule) -> RuleInfo:
    paragraphs = inspect.cleandoc(type(rule).__doc__ or "").split("\n\n")
    reason = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    return RuleInfo(rule.id, rule.category, rule.severity, rule.cwe, rule.summary, reason, rule.advice)


def ranked(finding: Finding) -> tuple[int, int, str, int, str, str]:
    category = _CATEGORIES.index(finding.category)
    return -finding.severity.rank, category, finding.path, finding.line, finding.rule, finding.fingerprint


class Findings:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.results = Results()
        self._first_with: dict[tuple[object, ...], int] = {}

    def add(self, comparison: Comparison, unchecked: Collection[str]) -> None:
        """Nothing counts as fixed in a file that is `unchecked` at head."""
        workspace = self._workspace
        for outcome in filter(self.wanted, comparison.new):
            self._add_new(outcome)
        for outcome in filter(self.wanted, comparison.old):
            marker = self._marker(workspace.head, outcome.defect.rule, outcome.defect.site)
            if marker and self._is_added(marker, outcome.defect.site.path, outcome):
                self.suppress(self.finding(outcome, workspace.head), marker, workspace.head, added=True)
        for outcome in filter(self.wanted, comparison.fixed):
            if not outcome.is_hint and workspace.lines.head_path(outcome.defect.site.path) not in unchecked:
                self.results.fixed.append(self.finding(outcome, workspace.base))

    def wanted(self, outcome: Outcome) -> bool:
        rule, path = self._workspace.rules[outcome.defect.rule], outcome.defect.site.path
        return self._workspace.settings.level(rule, path) != "off"

    def _add_new(self, outcome: Outcome) -> None:
        workspace, site = self._workspace, outcome.defect.site
        finding = self.finding(outcome, workspace.head, self._touched_step(outcome.routes[0]))
        places = [site]
        if (finding.path, finding.line) != (site.path, site.line) and not finding.other_routes:
            places.append(Site(finding.path, finding.line, finding.line))
        for place in places:
            if marker := self._marker(workspace.head, finding.rule, place):
                added = self._is_added(marker, place.path, outcome if place is site else None)
                # An old marker on a sink vouches for the routes and the guards that there were, and no others.
                if added or place is not site or workspace.change.whole_tree or not _is_flow(outcome):
                    self.suppress(finding, marker, workspace.head, added)
                    return
        self.keep(finding, shared_mend(workspace, finding, outcome, is_displaced=len(places) > 1))

    def keep(self, finding: Finding, shared: Hashable = None) -> None:
        """Of the findings that have something `shared`, the first stands and the others are routes into it."""
        kept = self.results.hints if finding.doubt else self.results.findings
        key = (finding.rule, finding.severity, finding.doubt, shared)
        index = self._first_with.setdefault(key, len(kept)) if shared else len(kept)
        if index == len(kept):
            kept.append(finding)
            return
        kept[index] = joined(kept[index], finding)

    def _marker(self, side: Side, rule: str, site: Site) -> Marker | None:
        return side.markers(site.path).hiding(self._workspace.rules[rule], site.line)

    def _is_added(self, marker: Marker, path: str, outcome: Outcome | None) -> bool:
        """A marker that moves with its statement, or whose line is edited, is still the old one."""
        workspace = self._workspace
        if workspace.change.whole_tree or not workspace.lines.added(path, marker.line):
            return False
        partner = outcome and outcome.partner
        return not (partner and self._marker(workspace.base, partner.rule, partner.site))

    def suppress(self, finding: Finding, marker: Marker, side: Side, added: bool) -> None:
        if finding.doubt:
            return  # A suppression can change the verdict, and a hint must not.
        text, reason = (side.masked.words(words, [finding.path]) for words in (marker.text, marker.reason))
        self.results.suppressed.append(Suppressed(finding, text, reason, added))

    def _touched_step(self, route: Detection) -> TraceStep | None:
        """The touched step nearest to the sink, unless the sink itself is touched."""
        added, site = self._workspace.lines.added, route.site
        if any(added(site.path, line) for line in range(site.line, site.end_line + 1)):
            return None
        return next((step for step in reversed(route.trace) if added(step.path, step.line)), None)

    def finding(self, outcome: Outcome, side: Side, at: TraceStep | None = None) -> Finding:
        route, site, masked = outcome.routes[0], outcome.defect.site, side.masked
        rule = self._workspace.rules[route.rule]
        level = self._workspace.settings.level(rule, site.path)
        confidence, severity = rate(route, level if isinstance(level, Severity) else None)
        path, line = (at.path, at.line) if at else (site.path, site.line)
        quoted = {site.path, *(step.path for step in route.trace)}
        # Beside a traced route, one from an unknown origin is mostly the same route seen from inside the callee.
        routes = [each for each in outcome.routes if each.severity.rank >= min(route.severity.rank, Severity.HIGH.rank)]
        routes = [each for each in routes if bool(each.doubt) == outcome.is_hint]
        traces = list(dict.fromkeys(each.trace for each in routes))[: MOST_OTHER_ROUTES + 1]
        trace, *others = (_shown(each, side) for each in traces)
        is_secret = (isinstance(rule, TextRule) and rule.in_history) or masked.hides(site)
        return Finding(
            rule=rule.id,
            category=rule.category,
            severity=severity,
            cwe=route.cwe or rule.cwe,
            path=path,
            line=line,
            message=masked.words(route.message, quoted),
            fingerprint=outcome.defect.fingerprint(is_secret),
            trace=trace,
            reason=rule_info(rule).reason.partition("\n\n")[0],
            advice=masked.words(route.advice, quoted) or rule.advice,
            function=self._function_at(at) if at else site.function,
            other_routes=tuple(filter(None, others)),
            excerpt=masked.excerpt(path, line, None if at else site),
            mend=None if route.doubt else route.mend,
            confidence=confidence,
            assumption=masked.words(route.assumption, quoted),
            doubt=masked.words(route.doubt, quoted),
            tool=rule.tool,
        )

    def _function_at(self, step: TraceStep) -> str:
        try:
            function = self._workspace.head_files.module(step.path).function_at(step.line)
        except Unreadable:
            return ""
        return function.qualname if function else ""


def _is_flow(outcome: Outcome) -> bool:
    route = outcome.routes[0]
    return not route.measures and bool(route.source or route.trace or outcome.partner)


def _shown(trace: tuple[TraceStep, ...], side: Side) -> tuple[TraceStep, ...]:
    masked = side.masked
    return tuple(
        replace(step, note=masked.words(step.note, [step.path]), code=masked.line(step.path, step.line))
        for step in trace
    )

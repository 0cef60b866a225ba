"""Findings that one edit would cure are one finding, with the other places as its further routes."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from review_agent.baseline.defects import Outcome
from review_agent.core.detection import TraceStep
from review_agent.core.review import Finding
from review_agent.rule.base import TextRule
from review_agent.rule.dependencies import DependencyRule
from review_agent.workspace import Workspace

MOST_OTHER_ROUTES = 50


def shared_mend(workspace: Workspace, finding: Finding, outcome: Outcome, is_displaced: bool) -> Hashable:
    """Equal for the findings of a rule that one edit would cure. None for one that stands alone."""
    rule = workspace.rules[finding.rule]
    if isinstance(rule, TextRule) and rule.in_history:
        return "secret", outcome.defect.site.code
    if isinstance(rule, DependencyRule):
        return "package", finding.message
    causes = {route.cause and (route.cause.path, route.cause.line) for route in outcome.routes}
    if rule.category == "performance":
        causes.discard(None)  # A far caller sees the same loop, but may not see all that it does.
    if len(causes) == 1 and None not in causes:
        return "cause", *causes
    if is_displaced:
        # One changed line is the cause. Its sinks stay apart only where each has a patch or a cost of its own.
        sinks = finding.trace[-1:] if finding.mend or rule.category != "security" else ()
        return "line", finding.path, finding.line, *((it.path, it.line) for it in sinks)
    if rule.category == "performance" and not finding.mend and (helper := _new_helper(workspace, finding, outcome)):
        return "helper", helper
    # Two parts of one expression can each be the site, and read the same to a person.
    return (finding.path, finding.line, finding.message, finding.trace) if finding.trace and not finding.mend else None


def _new_helper(workspace: Workspace, finding: Finding, outcome: Outcome) -> tuple[tuple[str, int], ...]:
    """The last steps of a trace that leaves the finding's line for a helper that the change wrote."""
    site, steps = outcome.defect.site, [(step.path, step.line) for step in finding.trace]
    rest = steps[steps.index((site.path, site.line)) + 1 :] if (site.path, site.line) in steps[1:] else []
    return tuple(rest[-2:]) if any(workspace.lines.added(*step) for step in (*rest[:1], *rest[-2:-1])) else ()


def joined(first: Finding, other: Finding) -> Finding:
    """No single patch mends both places, so the result has none."""
    if first.assumption and not other.assumption:
        first, other = other, first
    trace = other.trace or (TraceStep(other.path, other.line, "it is here too", _line_of(other)),)
    _, *routes = dict.fromkeys((first.trace, *first.other_routes, trace, *other.other_routes))
    return replace(
        first,
        other_routes=tuple(routes[:MOST_OTHER_ROUTES]),
        mend=None,
        joined_fingerprints=(*first.joined_fingerprints, other.fingerprint, *other.joined_fingerprints),
    )


def _line_of(finding: Finding) -> str:
    excerpt = finding.excerpt
    return dict(enumerate(excerpt.lines, excerpt.first_line)).get(finding.line, "") if excerpt else ""

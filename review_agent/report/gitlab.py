"""GitLab's Code Quality report. See docs/gitlab.md."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any

from review_agent.core.detection import Severity
from review_agent.core.review import Finding, Review
from review_agent.report.escaping import json_text, one_line
from review_agent.report.wording import clipped, needs_attention, short

_SEVERITIES = {Severity.CRITICAL: "critical", Severity.HIGH: "major", Severity.MEDIUM: "minor", Severity.LOW: "info"}
_LONGEST_DESCRIPTION = 1000


def render(review: Review) -> str:
    return json_text(list(_entries(review)))


def _entries(review: Review) -> Iterator[dict[str, Any]]:
    for finding in review.findings:
        severity = "blocker" if review.blocks(finding) else _SEVERITIES[finding.severity]
        yield _of_finding(finding, severity, _account(finding))
    # The format has no place for a verdict, so without these an unchecked file would look like a clean one.
    for gap in review.gaps:
        fingerprint = hashlib.sha256(f"not-checked\0{gap.path}".encode("utf-8", "replace")).hexdigest()
        yield _entry("not-checked", f"Not checked: {gap.reason}", "major", fingerprint, gap.path, 1)
    for entry in filter(needs_attention, review.suppressed):
        why = entry.reason or "no reason is given"
        yield _of_finding(entry.finding, "info", f"Suppressed ({why}): {entry.finding.message}")
    for hint in review.listed_hints:
        yield _of_finding(hint, "info", f"Hint: {hint.message.rstrip('.')}. {hint.doubt}")


def _account(finding: Finding) -> str:
    """GitLab shows one line of a finding, so the far ends of its trace are named in it."""
    parts = [f"{finding.message.rstrip('.')}."]
    if finding.commit:
        parts.append(f"It is in commit {short(finding.commit)}.")
    if len({step.path for step in finding.trace}) > 1:
        first, last = finding.trace[0], finding.trace[-1]
        parts.append(f"Traced from {first.path}:{first.line} to {last.path}:{last.line}.")
    return " ".join(filter(None, (*parts, finding.assumption, finding.advice)))


def _of_finding(finding: Finding, severity: str, description: str) -> dict[str, Any]:
    return _entry(finding.rule, description, severity, finding.fingerprint, finding.path, finding.line)


def _entry(check: str, description: str, severity: str, fingerprint: str, path: str, line: int) -> dict[str, Any]:
    return {
        "description": clipped(one_line(description), _LONGEST_DESCRIPTION),
        "check_name": check,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": path, "lines": {"begin": max(line, 1)}},
    }

"""Phrases and groupings that every format shares."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from review_agent.model.detection import Severity
from review_agent.model.review import Finding


def severity_counts(findings: Iterable[Finding]) -> dict[Severity, int]:
    """Every severity, worst first."""
    counts = Counter(finding.severity for finding in findings)
    return {severity: counts[severity] for severity in reversed(Severity)}

"""The scenarios of `fixtures/scenarios`. Each marked line is on one finding's trace, and nothing else is found.

`# ! RULE` may go on with a severity, with `proven` or `likely`, or with `hint`. Hints that are not marked are allowed.
"""

import pytest

from support.reviewing import reviewed
from support.scenarios import build, scenarios


def meets(finding, want):
    path, line, rule, grade = want
    steps = [finding, *finding.trace, *(step for route in finding.other_routes for step in route)]
    is_there = any((step.path, step.line) == (path, line) for step in steps)
    return is_there and finding.rule == rule and grade in _grades(finding)


def _grades(finding):
    return ("hint",) if finding.doubt else (None, finding.severity, finding.confidence)


@pytest.mark.parametrize(("shared", "text"), list(scenarios()))
def test_scenario(shared, text):
    base, head, wants = build(shared, text)
    review = reviewed(base, head)
    assert [replan for step in review.plan.steps for replan in step.replans] == []
    assert review.gaps == ()
    findings = [finding for finding in review.findings if finding.category != "complexity"]
    missed = [want for want in wants if not any(meets(finding, want) for finding in (*findings, *review.hints))]
    surplus = [(it.rule, it.path, it.line, it.message) for it in findings if not any(meets(it, want) for want in wants)]
    assert not missed + surplus, f"missed {missed}, surplus {surplus}"
    assert len(findings) <= sum(grade != "hint" for *_, grade in wants), "one defect draws several findings"

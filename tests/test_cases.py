"""Small changes with the findings that they must draw. A surplus finding fails like a missing one."""

from pathlib import Path

import pytest

from support.cases import read_case
from support.reviewing import reviewed

CASES = sorted((Path(__file__).parents[1] / "fixtures" / "cases").glob("*.txt"))


def test_there_are_cases():
    assert CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case):
    base, head, wants = read_case(case)
    review = reviewed(base, head)
    assert review.gaps == ()
    assert [replan for step in review.plan.steps for replan in step.replans] == []
    missed = [want for want in wants if not any(map(want.met_by, review.findings))]
    surplus = [
        (finding.rule, finding.severity, finding.path, finding.line)
        for finding in review.findings
        if not any(want.met_by(finding) for want in wants)
    ]
    assert (missed, surplus) == ([], [])
    assert len(review.findings) <= len(wants), "one defect draws several findings"

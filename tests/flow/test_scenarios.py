"""The scenarios of `fixtures/scenarios`. Each marked line is on one finding's trace, and nothing else is found.

`# ! RULE` may go on with a severity, with `proven` or `likely`, or with `hint`. Hints that are not marked are allowed.
"""

import re
from pathlib import Path

import pytest

from support.reviewing import reviewed

MARK = re.compile(r"[ \t]+# ! ([\w-]+)(?: (\w+))?$")
SECTION = re.compile(r"^-- (?:(base|both)/)?(\S+) --\n", re.MULTILINE)


def scenarios():
    for file in sorted((Path(__file__).parents[2] / "fixtures" / "scenarios").glob("*.txt")):
        shared, *parts = re.split(r"^== (.+)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for title, text in zip(parts[::2], parts[1::2], strict=True):
            yield pytest.param(shared, text, id=f"{file.stem}: {title}")


def build(shared, text):
    """Text before any section is `app.py`. A file's opening is added to each of its scenarios."""
    base, head, wants = {}, {}, []
    (opening, *common), (body, *own) = SECTION.split(shared), SECTION.split(text)
    sections = [*common, *own, *([None, "app.py", opening + body] if body.strip() else [])]
    for side, path, content in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        lines = content.split("\n")
        plain = "\n".join(MARK.sub("", line) for line in lines)
        if side:
            base[path] = plain
        if side != "base":
            head[path] = plain
            wants += [(path, number, *mark.groups()) for number, mark in enumerate(map(MARK.search, lines), 1) if mark]
    return base, head, wants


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

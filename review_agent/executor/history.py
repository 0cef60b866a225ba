"""Secrets that one commit of the change adds and a later one removes. They are pushed all the same."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from review_agent.analyzers.base import Detected
from review_agent.analyzers.retries import describe
from review_agent.baseline.defects import Defect, Outcome
from review_agent.core.change import PassingText
from review_agent.core.detection import Detection, Severity
from review_agent.executor.findings import Findings
from review_agent.rule.base import TextFile, TextRule
from review_agent.workspace import Side, Workspace

HISTORY = "(history)"
"""Stands for a path in the gap that unreadable commits leave."""
_TRIED_OUT = "It is a plain word that a later commit removes, as a value for trying something out is."


def check_history(
    workspace: Workspace, rules: Sequence[TextRule], unchecked: Collection[str], found: Detected, findings: Findings
) -> None:
    known = {_identity(each) for each in (*found.base, *found.head)}
    try:
        for passing in workspace.change.history() if rules else ():
            if workspace.scope.excluded(passing.path) or passing.path in unchecked:
                continue
            if passing.problem:
                found.gaps.setdefault(passing.path, f"in commit {passing.commit[:10]}, {passing.problem}")
            for detection in _detect(workspace, rules, passing, found):
                if known.isdisjoint({_identity(detection), _identity(replace(detection, doubt=""))}):
                    known.add(_identity(detection))
                    _report(workspace, passing, detection, findings)
    except Exception as error:
        found.give_up(HISTORY, f"the change's commits could not be searched for secrets: {describe(error)}")


def _identity(detection: Detection) -> tuple[str, str, bool]:
    """A hint about a secret does not answer for a finding about the same one."""
    return detection.rule, detection.site.code, bool(detection.doubt)


def _detect(workspace: Workspace, rules: Sequence[TextRule], passing: PassingText, found: Detected) -> list[Detection]:
    file = TextFile(passing.path, passing.text, workspace.scope.role(passing.path))
    detections: list[Detection] = []
    for rule in rules:
        try:
            detections += rule.check(file)
        except Exception as error:
            found.give_up(passing.path, f"{rule.id} failed on commit {passing.commit[:10]}: {describe(error)}")
    added = [it for it in detections if not passing.lines.isdisjoint(range(it.site.line, it.site.end_line + 1))]
    return [replace(it, doubt=it.doubt or _TRIED_OUT) if it.severity is Severity.MEDIUM else it for it in added]


def _report(workspace: Workspace, passing: PassingText, detection: Detection, findings: Findings) -> None:
    outcome = Outcome(Defect(detection.rule, detection.site, [detection]), [detection])
    if not findings.wanted(outcome):
        return
    side = Side(lambda path: passing.text, workspace.redactors, workspace.settings.require_suppression_reason)
    finding = replace(findings.finding(outcome, side), commit=passing.commit, mend=None)
    if marker := side.markers(passing.path).hiding(workspace.rules[detection.rule], detection.site.line):
        findings.suppress(finding, marker, side, added=True)
    else:
        findings.keep(finding)

"""The report in SARIF 2.1.0, with everything that GitHub's code scanning requires of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from review_agent.core.detection import Severity, TraceStep
from review_agent.core.review import Finding, Review, RuleInfo
from review_agent.report import inert
from review_agent.report.coverage import coverage_line
from review_agent.report.escaping import json_text, visible
from review_agent.report.wording import clipped, needs_attention, short
from review_agent.version import VERSION

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.CRITICAL: "error", Severity.HIGH: "error", Severity.MEDIUM: "warning", Severity.LOW: "note"}
_SCORES = {Severity.CRITICAL: "9.5", Severity.HIGH: "8.0", Severity.MEDIUM: "5.5", Severity.LOW: "2.0"}
# Code scanning's limits.
_LONGEST_DESCRIPTION = 1024
_MOST_RESULTS = 25_000
_MOST_RESULTS_KEPT = 5_000
_MOST_TAGS = 10

Json = dict[str, Any]


def render(review: Review) -> str:
    findings = review.findings[:_MOST_RESULTS]
    by_rule = defaultdict(list)
    for finding in findings:
        by_rule[finding.rule].append(finding)
    documented = {rule.id: rule for rule in review.rules}
    positions = {rule: position for position, rule in enumerate(by_rule)}
    rules = [_rule(found, documented.get(rule)) for rule, found in by_rule.items()]
    run = {
        "tool": {"driver": {"name": "review-agent", "semanticVersion": VERSION, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        # True despite gaps: code scanning throws away every result of a run that says otherwise.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": list(_notifications(review))}],
        "results": [_result(finding, positions[finding.rule]) for finding in findings],
        "properties": {
            "verdict": review.verdict,
            "verdictReason": review.verdict_reason,
            "coverage": coverage_line(review),
            "hintCount": len(review.hints),
        },
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(findings: Sequence[Finding], documented: RuleInfo | None) -> Json:
    worst = max(findings, key=lambda finding: finding.severity.rank)
    summary = (documented and documented.summary) or worst.message
    reason = " ".join(((documented and documented.reason) or worst.reason or summary).split())
    advice = (documented and documented.advice) or worst.advice or summary
    weaknesses = dict.fromkeys(number for finding in findings for number in finding.cwe)
    tags = [worst.category, *(f"external/cwe/cwe-{number:03}" for number in weaknesses)]
    properties: Json = {"tags": tags[:_MOST_TAGS]}
    if worst.category == "security":
        # Code scanning has one score a rule, so it is that of the worst finding and not the worst possible.
        properties["security-severity"] = _SCORES[worst.severity]
    return {
        "id": worst.rule,
        "shortDescription": {"text": clipped(summary, _LONGEST_DESCRIPTION)},
        "fullDescription": {"text": clipped(reason, _LONGEST_DESCRIPTION)},
        "help": {"text": f"{reason}\n\n{advice}", "markdown": f"{inert.prose(reason)}\n\n{inert.prose(advice)}"},
        "defaultConfiguration": {"level": _LEVELS[worst.severity]},
        "properties": properties,
    }


def _result(finding: Finding, rule_index: int) -> Json:
    history = f" (Only in commit {short(finding.commit)}, on its line {finding.line}.)" if finding.commit else ""
    result: Json = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message + history),
        "locations": [_location(finding.path, _region(finding))],
        "partialFingerprints": {"primaryLocationLineHash": finding.fingerprint},
        "properties": {
            "severity": finding.severity.value,
            "category": finding.category,
            "advice": finding.advice,
            "confidence": finding.confidence,
        },
    }
    if finding.assumption:
        result["properties"]["assumption"] = finding.assumption
    if routes := [route for route in (finding.trace, *finding.other_routes) if route]:
        result["codeFlows"] = [{"threadFlows": [{"locations": [_step(step) for step in route]}]} for route in routes]
    if finding.explanation:
        result["properties"]["modelExplanation"] = finding.explanation.text
    if finding.fix:
        result["properties"] |= {"checkedFix": finding.fix.diff, "fixAuthor": finding.fix.author}
    return result


def _region(finding: Finding) -> Json:
    if finding.commit:
        # Code scanning needs a region. The file's very start, with no width, marks none of head's code.
        return {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
    start = end = 0
    if excerpt := finding.excerpt:
        lines = dict(enumerate(excerpt.lines, excerpt.first_line))
        start, end = excerpt.span or (0, len(lines.get(finding.line, "")))
    line = max(finding.line, 1)
    return {"startLine": line, "startColumn": start + 1, "endLine": line, "endColumn": max(end, start + 1) + 1}


def _step(step: TraceStep) -> Json:
    return {"location": _location(step.path, {"startLine": max(step.line, 1)}) | {"message": _message(step.note)}}


def _location(path: str, region: Json | None = None) -> Json:
    artifact = {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact} | ({"region": region} if region else {})}


def _message(text: str) -> Json:
    """In a SARIF message, `[text](target)` is a link and `{0}` a placeholder."""
    text = visible(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


def _notifications(review: Review) -> Iterator[Json]:
    for gap in review.gaps:
        # In SARIF, a notification of level `error` also means that the whole run failed.
        message = _message(f"Not checked: {gap.reason}")
        yield {"level": "warning", "message": message, "locations": [_location(gap.path)]}
    # Code scanning ignores a result's `suppressions` and would raise an alert, so these are not results.
    for entry in filter(needs_attention, review.suppressed):
        how = f"accepted by {entry.accepted_by}" if entry.accepted_by else f"hidden by `{entry.marker}`"
        yield {
            "level": "warning",
            "message": _message(f"{entry.finding.rule} is {how}: {entry.finding.message}"),
            "locations": [_location(entry.finding.path, _region(entry.finding))],
        }
    # As results, hints would raise alerts too.
    for hint in review.listed_hints[:_MOST_RESULTS_KEPT]:
        yield {
            "level": "note",
            "message": _message(f"Hint of {hint.rule}: {hint.message.rstrip('.')}. {hint.doubt}"),
            "locations": [_location(hint.path, _region(hint))],
        }
    for notice in review.notices:
        yield {"level": "note", "message": _message(notice)}
    if len(review.findings) > _MOST_RESULTS_KEPT:
        text = f"Code scanning keeps only the {_MOST_RESULTS_KEPT:,} worst of the {len(review.findings):,} findings."
        yield {"level": "warning", "message": _message(text)}
    if left_out := review.findings[_MOST_RESULTS:]:
        yield {"level": "warning", "message": _message(f"The {len(left_out):,} mildest findings are left out.")}

"""The JSON report. Its fields are public: see docs/reports.md."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from review_agent.core.detection import TraceStep
from review_agent.core.plan import FileNote
from review_agent.core.review import Finding, Fix, Review, Suppressed
from review_agent.planner.document import plan_to_json
from review_agent.report.coverage import coverage_line
from review_agent.report.escaping import json_text
from review_agent.report.routes import route_to_json
from review_agent.report.wording import severity_counts
from review_agent.version import VERSION

SCHEMA_VERSION = 1


def render(review: Review) -> str:
    return json_text(review_to_json(review))


def review_to_json(review: Review) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "tool_version": VERSION,
        "verdict": review.verdict,
        "verdict_reason": review.verdict_reason,
        "fail_on": review.fail_on.value,
        "fail_on_by_category": {category: str(floor or "never") for category, floor in review.fail_on_by_category},
        "base": review.base_label,
        "head": review.head_label,
        "counts": {severity.value: count for severity, count in severity_counts(review.findings).items()},
        "findings": [finding_to_json(finding) for finding in review.findings],
        "hint_count": len(review.hints),
        "hints": [finding_to_json(hint) for hint in review.listed_hints],
        "fixed": [finding_to_json(finding) for finding in review.fixed],
        "suppressed": [_suppressed(entry) for entry in review.suppressed],
        "routes": [route_to_json(row) for row in review.routes],
        "coverage": [
            {
                "path": row.path,
                "analysed": row.analysed,
                "checks": list(row.checks),
                "kind": row.kind,
                "deleted": row.deleted,
            }
            for row in review.coverage
        ],
        "coverage_summary": coverage_line(review),
        "gaps": _notes(review.gaps),
        "skipped": _notes(review.skipped),
        "themes": [
            {"rule": theme.rule, "summary": theme.summary, "paths": list(theme.paths), "count": theme.count}
            for theme in review.themes
        ],
        "common_causes": [{"category": category, "text": text} for category, text in review.common_causes],
        "maintainability": [
            {
                "path": index.path,
                "before": None if index.before is None else round(index.before, 1),
                "after": round(index.after, 1),
            }
            for index in review.maintainability
        ],
        "notices": list(review.notices),
        "plan": plan_to_json(review.plan),
        "usage": {
            "llm_calls": review.usage.llm_calls,
            "input_tokens": review.usage.input_tokens,
            "output_tokens": review.usage.output_tokens,
        },
    }


def finding_to_json(finding: Finding) -> dict[str, Any]:
    excerpt, explanation = finding.excerpt, finding.explanation
    return {
        "rule": finding.rule,
        "tool": finding.tool or None,
        "also_reported_by": list(finding.also_reported_by),
        "category": finding.category,
        "severity": finding.severity.value,
        "confidence": finding.confidence,
        "assumption": finding.assumption or None,
        "doubt": finding.doubt or None,
        "cwe": list(finding.cwe),
        "path": finding.path,
        "line": finding.line,
        "function": finding.function,
        "message": finding.message,
        "fingerprint": finding.fingerprint,
        "joined_fingerprints": list(finding.joined_fingerprints),
        "reason": finding.reason,
        "advice": finding.advice,
        "trace": _trace(finding.trace),
        "other_routes": [_trace(route) for route in finding.other_routes],
        "excerpt": {"first_line": excerpt.first_line, "lines": list(excerpt.lines)} if excerpt else None,
        "commit": finding.commit or None,
        "fix": _fix(finding.fix) if finding.fix else None,
        "explanation": {"text": explanation.text, "example": explanation.example} if explanation else None,
    }


def _trace(steps: Iterable[TraceStep]) -> list[dict[str, Any]]:
    return [{"path": step.path, "line": step.line, "note": step.note, "code": step.code} for step in steps]


def _fix(fix: Fix) -> dict[str, Any]:
    return {"author": fix.author, "diff": fix.diff}


def _suppressed(entry: Suppressed) -> dict[str, Any]:
    return finding_to_json(entry.finding) | {
        "suppression": {
            "marker": entry.marker,
            "reason": entry.reason,
            "added_by_change": entry.added_by_change,
            "accepted_by": entry.accepted_by or None,
        }
    }


def _notes(notes: Iterable[FileNote]) -> list[dict[str, str]]:
    return [{"path": note.path, "reason": note.reason} for note in notes]

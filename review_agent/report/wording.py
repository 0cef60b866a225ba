"""Phrases and groupings that every format shares."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from review_agent.core.detection import Severity, TraceStep
from review_agent.core.plan import Replan
from review_agent.core.review import Finding, Fix, Maintainability, Review, Suppressed
from review_agent.core.words import counted

_LOW_INDEX = 20
"""radon's best rank starts here."""
_HIGH_INDEX = 50
_LEAST_INDEX_CHANGE = 5
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def severity_counts(findings: Iterable[Finding]) -> dict[Severity, int]:
    """Every severity, worst first."""
    counts = Counter(finding.severity for finding in findings)
    return {severity: counts[severity] for severity in reversed(Severity)}


def tally(review: Review) -> list[str]:
    """The counts that are not zero, as in `["1 critical", "2 fixed"]`."""
    parts = [f"{count:,} {severity}" for severity, count in severity_counts(review.findings).items() if count]
    if review.fixed:
        parts.append(f"{len(review.fixed):,} fixed")
    if review.suppressed:
        parts.append(f"{len(review.suppressed):,} suppressed")
    if review.gaps:
        parts.append(counted(len(review.gaps), "gap"))
    if review.hints:
        parts.append(hint_tally(review))
    return parts


def hint_tally(review: Review) -> str:
    return counted(len(review.hints), "hint") + ("" if review.lists_hints else " (see `--hints`)")


def is_commit_id(label: str) -> bool:
    return _COMMIT_ID.fullmatch(label) is not None


def short(label: str) -> str:
    return label[:10] if is_commit_id(label) else label


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def each_line_once(trace: Iterable[TraceStep]) -> list[TraceStep]:
    """The steps, with no code on one that stays on the line of the step before it."""
    steps: list[TraceStep] = []
    for step in trace:
        stays = steps and (steps[-1].path, steps[-1].line) == (step.path, step.line)
        steps.append(replace(step, code="") if stays else step)
    return steps


def fix_label(fix: Fix) -> str:
    return "written by the model; known only to parse and remove the finding" if fix.author == "model" else "checked"


def replan_outcome(replan: Replan) -> str:
    return f"{replan.error.rstrip('.')}. Re-planned with {replan.analysis}, which " + (
        "worked." if replan.succeeded else "failed too."
    )


def index_change(index: Maintainability) -> str:
    return f"{index.after:.0f} (new)" if index.before is None else f"{index.before:.0f} -> {index.after:.0f}"


def by_drop(indexes: Iterable[Maintainability]) -> list[Maintainability]:
    """Only those that mean something. The file that lost most comes first; a new file starts from the best score."""
    telling = filter(_is_telling, indexes)
    return sorted(telling, key=lambda index: index.after - (100 if index.before is None else index.before))


def _is_telling(index: Maintainability) -> bool:
    """A few lines move a short file's index by tens of points, so only a change that starts or ends low counts."""
    if index.before is None:
        return index.after < _LOW_INDEX
    return abs(index.after - index.before) >= _LEAST_INDEX_CHANGE and min(index.before, index.after) < _HIGH_INDEX


def other_place(route: Sequence[TraceStep], finding: Finding) -> TraceStep:
    """The step that tells a further route from the finding's own."""
    shared = {(step.path, step.line) for step in finding.trace}
    return next((step for step in route if (step.path, step.line) not in shared), route[0])


def needs_attention(entry: Suppressed) -> bool:
    """Whether a reader has yet to see this suppression. One that the base side had was reviewed before."""
    return entry.added_by_change or bool(entry.accepted_by)


def usage_line(review: Review) -> str:
    usage = review.usage
    if not usage.llm_calls:
        return ""
    return f"{counted(usage.llm_calls, 'model call')}, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"

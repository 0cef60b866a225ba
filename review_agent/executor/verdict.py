"""The verdict, which follows from a review's findings, gaps and suppressions alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from review_agent.core.detection import Severity
from review_agent.core.review import Finding, Review, Theme, Verdict
from review_agent.core.words import counted


def judged(review: Review) -> Review:
    """The review with its verdict worked out afresh. Call it again after moving findings to `suppressed`."""
    verdict, reason = _decide(review)
    themes = (_remaining(theme, review) for theme in review.themes)
    return replace(
        review,
        verdict=verdict,
        verdict_reason=reason,
        themes=tuple(theme for theme in themes if len(theme.paths) > 1),
    )


def _decide(review: Review) -> tuple[Verdict, str]:
    if blocking := list(filter(review.blocks, review.findings)):
        return "block", f"The change introduces {' and '.join(_over_the_floor(review, blocking))}."
    if review.gaps:
        return "incomplete", f"{counted(len(review.gaps), 'file')} could not be checked in full."
    hidden = sum(
        entry.added_by_change and entry.finding.severity.rank >= Severity.HIGH.rank for entry in review.suppressed
    )
    deeds = []
    if review.findings:
        mildness = "below the gate" if review.fail_on_by_category else f"below {review.fail_on}"
        deeds.append(f"introduces {counted(len(review.findings), 'finding')} {mildness}")
    if hidden:
        deeds.append(f"suppresses {counted(hidden, 'high or critical finding')}")
    if deeds:
        return "warn", f"The change {' and '.join(deeds)}."
    if not any(step.target_files for step in review.plan.steps):
        return "pass", "The change has no file to check."
    return "pass", "The change introduces no findings."


def _over_the_floor(review: Review, blocking: Iterable[Finding]) -> Iterator[str]:
    """As in "2 critical findings". The category is named if the gate tells them apart."""
    groups = Counter(
        (f"{it.category} finding" if review.fail_on_by_category else "finding", review.floor_of(it.category))
        for it in blocking
    )
    for (noun, floor), count in groups.items():
        is_critical = floor is Severity.CRITICAL
        yield counted(count, f"critical {noun}") if is_critical else f"{counted(count, noun)} at or above {floor}"


def _remaining(theme: Theme, review: Review) -> Theme:
    paths = [finding.path for finding in review.findings if finding.rule == theme.rule]
    return replace(theme, paths=tuple(sorted(set(paths))), count=len(paths))


def exit_status(review: Review, allow_gaps: bool = False) -> int:
    if review.verdict == "block":
        return 1
    return 3 if review.verdict == "incomplete" and not allow_gaps else 0

"""The verdict, which follows from a review's findings, gaps and suppressions alone."""

from __future__ import annotations

from dataclasses import replace

from review_agent.model.detection import Severity
from review_agent.model.review import Review, Theme, Verdict
from review_agent.model.words import counted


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
    blocking = sum(finding.severity.rank >= review.fail_on.rank for finding in review.findings)
    if blocking:
        if review.fail_on is Severity.CRITICAL:
            return "block", f"The change introduces {counted(blocking, 'critical finding')}."
        return "block", f"The change introduces {counted(blocking, 'finding')} at or above {review.fail_on}."
    if review.gaps:
        return "incomplete", f"{counted(len(review.gaps), 'file')} could not be checked in full."
    hidden = sum(
        entry.added_by_change and entry.finding.severity.rank >= Severity.HIGH.rank for entry in review.suppressed
    )
    deeds = []
    if review.findings:
        deeds.append(f"introduces {counted(len(review.findings), 'finding')} below {review.fail_on}")
    if hidden:
        deeds.append(f"suppresses {counted(hidden, 'high or critical finding')}")
    if deeds:
        return "warn", f"The change {' and '.join(deeds)}."
    if not any(step.target_files for step in review.plan.steps):
        return "pass", "The change has no file to check."
    return "pass", "The change introduces no findings."


def _remaining(theme: Theme, review: Review) -> Theme:
    paths = [finding.path for finding in review.findings if finding.rule == theme.rule]
    return replace(theme, paths=tuple(sorted(set(paths))), count=len(paths))


def exit_status(review: Review, allow_gaps: bool = False) -> int:
    if review.verdict == "block":
        return 1
    return 3 if review.verdict == "incomplete" and not allow_gaps else 0

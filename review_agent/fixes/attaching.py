"""Give a review's findings their checked fixes, at a bounded cost."""

from __future__ import annotations

from dataclasses import replace

from review_agent.core.review import Review
from review_agent.core.words import counted
from review_agent.limits import deep_recursion
from review_agent.workspace import Workspace

MOST_FIXES = 50
MOST_REVIEWS = 8


def with_fixes(workspace: Workspace, review: Review) -> Review:
    """Findings, severities and the verdict stay as they are."""
    mendable = [finding for finding in review.findings if finding.mend]
    if not mendable:
        return review
    from review_agent.fixes.proposing import UNCHECKED, Proposer, compatible

    proposer = Proposer(workspace, MOST_REVIEWS)
    fixes = {}
    with deep_recursion():
        waiting = proposer.write(mendable[:MOST_FIXES])
        while waiting:
            batch, waiting = compatible(waiting)
            for proposal in proposer.passing(batch):
                fixes[proposal.finding.fingerprint] = proposer.checker.as_fix(proposal.edits, "rule")
    untried = len(mendable[MOST_FIXES:]) + sum(reason == UNCHECKED for _, reason in proposer.declined)
    notice = f"To stay quick, no fix was tried for {counted(untried, 'finding')}. `review-agent fix` tries them all."
    return replace(
        review,
        findings=tuple(replace(it, fix=fixes.get(it.fingerprint, it.fix)) for it in review.findings),
        notices=(*review.notices, notice) if untried else review.notices,
    )

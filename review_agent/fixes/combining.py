"""All the fixes of a review as one patch, checked as a whole."""

from __future__ import annotations

from review_agent.core.records import record
from review_agent.core.review import Edit, Finding, Review
from review_agent.fixes.edits import Declined
from review_agent.fixes.proposing import Proposal, Proposer, compatible
from review_agent.fixes.unified import git_patch
from review_agent.limits import deep_recursion
from review_agent.workspace import Workspace

_REVIEWS_PER_FIX = 6


@record
class Combined:
    fixed: list[Finding]
    declined: list[tuple[Finding, str]]
    edits: list[Edit]
    patch: bytes
    """Empty unless it is for printing."""


def combine(workspace: Workspace, review: Review, for_printing: bool) -> Combined:
    proposer = Proposer(workspace, _REVIEWS_PER_FIX * (len(review.findings) + 1))
    with deep_recursion():
        written = proposer.write(review.findings)
        chosen, clashing = compatible(
            [it for it in written if not for_printing or _is_printable(workspace, proposer, it)]
        )
        proposer.declined += ((it.finding, "it overlaps another fix; apply that and run again") for it in clashing)
        chosen = _passing_together(proposer, chosen)
    edits = proposer.edits(chosen)
    patch = git_patch(workspace, proposer.checker.patch(edits)) if for_printing else b""
    return Combined([it.finding for it in chosen], proposer.declined, edits, patch)


def _is_printable(workspace: Workspace, proposer: Proposer, proposal: Proposal) -> bool:
    try:
        git_patch(workspace, proposer.checker.patch(proposal.edits))
    except Declined as reason:
        proposer.declined.append((proposal.finding, str(reason)))
        return False
    return True


def _passing_together(proposer: Proposer, proposals: list[Proposal]) -> list[Proposal]:
    """Fixes that pass apart may fail together, as when each adds a line to a function that is near its limit."""
    before = proposer.checker.reviews
    passing = proposer.passing(proposals)
    if (proposer.checker.reviews <= before + 1 and passing == proposals) or _passes(proposer, passing):
        return passing
    kept: list[Proposal] = []
    for proposal in passing:
        if _passes(proposer, [*kept, proposal]):
            kept.append(proposal)
        else:
            proposer.declined.append((proposal.finding, "with the other fixes it would bring a new finding"))
    return kept


def _passes(proposer: Proposer, proposals: list[Proposal]) -> bool:
    try:
        proposer.checker.mended_by(proposer.checker.patch(proposer.edits(proposals)))
    except Declined:
        return False
    return True

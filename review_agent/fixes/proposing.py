"""Write the fixes of a review's findings, and check them in batches."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.core.detection import Mend
from review_agent.core.records import record
from review_agent.core.review import Edit, Finding
from review_agent.fixes.checking import Checker
from review_agent.fixes.edits import Declined
from review_agent.fixes.rewriting import Rewriter
from review_agent.fixes.target import Rewrite
from review_agent.workspace import Workspace

UNCHECKED = "checking it would take too long"
_REVIEWS_TO_CONFIRM = 3


@record
class Proposal:
    finding: Finding
    rewrite: Rewrite
    edits: tuple[Edit, ...]
    """This fix alone, with its imports."""


class Proposer:
    def __init__(self, workspace: Workspace, most_reviews: int) -> None:
        self.checker = Checker(workspace)
        self.declined: list[tuple[Finding, str]] = []
        self._rewriter = Rewriter(workspace.head_files)
        self._most_reviews = most_reviews

    def write(self, findings: Sequence[Finding]) -> list[Proposal]:
        """Not yet checked."""
        proposals = []
        for finding in findings:
            try:
                if finding.mend:
                    _check_routes(finding, finding.mend)
                    rewrite = self._rewriter.rewrite(finding.mend, finding.trace)
                    proposals.append(Proposal(finding, rewrite, tuple(self._rewriter.edits([rewrite]))))
            except Declined as reason:
                self.declined.append((finding, str(reason)))
            except Exception as error:  # A fix is an extra: a fault in one must not cost the review.
                self.declined.append((finding, f"the rewriter failed ({type(error).__name__})"))
        return proposals

    def edits(self, proposals: Sequence[Proposal]) -> list[Edit]:
        return self._rewriter.edits(proposal.rewrite for proposal in proposals)

    def passing(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        """One review checks them all. If it finds something new, each half is tried by itself."""
        if not proposals:
            return []
        try:
            self._spend()
            mended = self.checker.mended_by(self.checker.patch(self.edits(proposals)))
        except Declined as reason:
            if len(proposals) == 1 or str(reason) == UNCHECKED:
                self.declined += ((proposal.finding, str(reason)) for proposal in proposals)
                return []
            half = len(proposals) // 2
            return self.passing(proposals[:half]) + self.passing(proposals[half:])
        return [it for it in proposals if it.finding.fingerprint in mended or self._passes_alone(it)]

    def _passes_alone(self, proposal: Proposal) -> bool:
        """Of our own fixes only bound SQL can answer a lost guard, which takes the base side to see."""
        try:
            if not proposal.finding.mend or proposal.finding.mend.kind != "bind-sql":
                raise Declined("the finding would remain")
            self._spend(_REVIEWS_TO_CONFIRM)
            self.checker.confirm(proposal.finding, proposal.edits)
        except Declined as reason:
            self.declined.append((proposal.finding, str(reason)))
            return False
        return True

    def _spend(self, reviews: int = 1) -> None:
        if self.checker.reviews + reviews > self._most_reviews:
            raise Declined(UNCHECKED)


def _check_routes(finding: Finding, mend: Mend) -> None:
    """Other fixes are made at the sink, and so mend every route. An eager load mends those of one query."""
    place = mend.site.path, mend.site.line
    if mend.kind == "eager-load" and any(
        place not in {(step.path, step.line) for step in route} for route in finding.other_routes
    ):
        raise Declined("the rows come from several queries")


def compatible(proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[Proposal]]:
    """Those that can be made together, the earlier first, and the rest."""
    taken: dict[str, list[Rewrite]] = {}
    together: list[Proposal] = []
    rest: list[Proposal] = []
    for proposal in proposals:
        others = taken.setdefault(proposal.rewrite.path, [])
        if any(map(proposal.rewrite.clashes, others)):
            rest.append(proposal)
        else:
            others.append(proposal.rewrite)
            together.append(proposal)
    return together, rest

"""What earlier runs said on a pull request, and what people made of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from review_agent.core.review import Finding, Review, Suppressed
from review_agent.executor.verdict import judged
from review_agent.publish.conversation import Remark, Thread
from review_agent.publish.markers import Marker


class Earlier:
    """The open remarks, paired with the findings of this run."""

    def __init__(self, review: Review, head: str, remarks: Iterable[Remark], threads: Mapping[str, Thread]) -> None:
        self._threads = threads
        self._by_fingerprint: dict[str, list[Remark]] = defaultdict(list)
        self.unpaired: list[Remark] = []
        remarks = [remark for remark in remarks if remark.marker.is_open]
        reported = {part: each.fingerprint for each in review.findings for part in _fingerprints(each)}
        remarked = {remark.marker.fingerprint for remark in remarks}
        newcomers = {each.fingerprint: each for each in review.findings if remarked.isdisjoint(_fingerprints(each))}
        for remark in remarks:
            if remark.marker.fingerprint in reported:
                self._by_fingerprint[reported[remark.marker.fingerprint]].append(remark)
            elif heir := next((each for each in newcomers.values() if _is_renamed(remark, each, head)), None):
                self._by_fingerprint[heir.fingerprint].append(remark)
                del newcomers[heir.fingerprint]
            else:
                self.unpaired.append(remark)
        self._newcomers = {(finding.rule, finding.path) for finding in newcomers.values()}

    def may_live_on(self, remark: Remark) -> bool:
        """Whether a new finding could be this remark's, rewritten."""
        return (remark.marker.rule, remark.path) in self._newcomers

    def about(self, finding: Finding) -> list[Remark]:
        return self._by_fingerprint.get(finding.fingerprint, [])

    def thread(self, remark: Remark) -> Thread | None:
        """None if the threads could not be read."""
        return self._threads.get(remark.id)

    def with_acceptances(self, review: Review, has_write_access: Callable[[str], bool]) -> Review:
        """The review without the findings whose thread a person with write access resolved."""
        findings, accepted = [], []
        for finding in review.findings:
            if person := self._accepter(finding, has_write_access):
                accepted.append(Suppressed(finding, "resolved thread", accepted_by=person))
            else:
                findings.append(finding)
        if not accepted:
            return review
        return judged(replace(review, findings=tuple(findings), suppressed=(*accepted, *review.suppressed)))

    def _resolvers(self, finding: Finding) -> list[str]:
        """A person vouches for what the comment said, and not for what the finding has grown into since."""
        return [self._resolver(remark) for remark in self.about(finding) if remark.marker.covers(finding)]

    def _resolver(self, remark: Remark) -> str:
        thread = self.thread(remark)
        login = thread.resolved_by if thread and thread.is_resolved else ""
        return "" if login.endswith("[bot]") else login

    def _accepter(self, finding: Finding, has_write_access: Callable[[str], bool]) -> str:
        """Places that had a comment each before they were joined are accepted when all of those comments are."""
        if person := next(filter(has_write_access, filter(None, self._resolvers(finding))), ""):
            return person
        parts = {
            remark.marker.fingerprint: (login, remark.marker.routes)
            for remark in (self.about(finding) if finding.joined_fingerprints else ())
            if remark.marker.severity.rank >= finding.severity.rank and (login := self._resolver(remark))
            if has_write_access(login)
        }
        is_whole = parts.keys() >= set(_fingerprints(finding))
        told = sum(routes for _, routes in parts.values())
        return parts[finding.fingerprint][0] if is_whole and told > len(finding.other_routes) else ""


def _fingerprints(finding: Finding) -> tuple[str, ...]:
    return finding.fingerprint, *finding.joined_fingerprints


def _is_renamed(remark: Remark, finding: Finding, head: str) -> bool:
    """A new name for its function or its file changes a finding's fingerprint, but not its line or its code."""
    if finding.rule != remark.marker.rule or finding.commit:
        return False
    if finding.path == remark.path:
        return remark.place == (head, finding.path, finding.line)
    return bool(remark.marker.code) and remark.marker.code == Marker.of(finding).code

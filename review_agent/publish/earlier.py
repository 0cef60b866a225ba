"""What earlier runs said on a pull request, and what people made of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from review_agent.executor.verdict import judged
from review_agent.model.review import Finding, Review, Suppressed
from review_agent.publish.conversation import Remark, Thread
from review_agent.publish.markers import Marker


class Earlier:
    """The open remarks, paired with the findings of this run."""

    def __init__(self, review: Review, head: str, remarks: Iterable[Remark], threads: Mapping[str, Thread]) -> None:
        self._threads = threads
        self._by_fingerprint: dict[str, list[Remark]] = defaultdict(list)
        self.unpaired: list[Remark] = []
        remarks = [remark for remark in remarks if remark.marker.is_open]
        reported = {finding.fingerprint for finding in review.findings}
        remarked = {remark.marker.fingerprint for remark in remarks}
        newcomers = {each.fingerprint: each for each in review.findings if each.fingerprint not in remarked}
        for remark in remarks:
            if remark.marker.fingerprint in reported:
                self._by_fingerprint[remark.marker.fingerprint].append(remark)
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
            if person := next(filter(has_write_access, self._resolvers(finding)), None):
                accepted.append(Suppressed(finding, "resolved thread", accepted_by=person))
            else:
                findings.append(finding)
        if not accepted:
            return review
        return judged(replace(review, findings=tuple(findings), suppressed=(*accepted, *review.suppressed)))

    def _resolvers(self, finding: Finding) -> list[str]:
        """A person vouches for what the comment said, and not for what the finding has grown into since."""
        threads = (self.thread(remark) for remark in self.about(finding) if remark.marker.covers(finding))
        logins = (thread.resolved_by for thread in threads if thread and thread.is_resolved)
        return [login for login in logins if login and not login.endswith("[bot]")]


def _is_renamed(remark: Remark, finding: Finding, head: str) -> bool:
    """A new name for its function or its file changes a finding's fingerprint, but not its line or its code."""
    if finding.rule != remark.marker.rule or finding.commit:
        return False
    if finding.path == remark.path:
        return remark.place == (head, finding.path, finding.line)
    return bool(remark.marker.code) and remark.marker.code == Marker.of(finding).code

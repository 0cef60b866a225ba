"""What earlier runs said on a pull request, and what people made of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from review_agent.model.review import Finding, Review, Suppressed
from review_agent.publish.conversation import Remark, Thread
from review_agent.verdict import judged


class Earlier:
    """The open remarks, paired with the findings of this run."""

    def __init__(self, review: Review, head: str, remarks: Iterable[Remark], threads: Mapping[str, Thread]) -> None:
        self._threads = threads
        self._by_fingerprint: dict[str, list[Remark]] = defaultdict(list)
        self.unpaired: list[Remark] = []
        remarks = [remark for remark in remarks if remark.marker.is_open]
        reported = {finding.fingerprint for finding in review.findings}
        remarked = {remark.marker.fingerprint for remark in remarks}
        # Renaming the function around a finding changes its fingerprint, but GitHub still follows its line.
        by_place: dict[object, str] = {
            (finding.rule, (head, finding.path, finding.line)): finding.fingerprint
            for finding in review.findings
            if finding.fingerprint not in remarked and not finding.commit
        }
        for remark in remarks:
            if remark.marker.fingerprint in reported:
                self._by_fingerprint[remark.marker.fingerprint].append(remark)
            elif fingerprint := by_place.get((remark.marker.rule, remark.place)):
                self._by_fingerprint[fingerprint].append(remark)
            else:
                self.unpaired.append(remark)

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

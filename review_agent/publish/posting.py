"""Bring a pull request's comments up to date with a review. No fault of GitHub's is raised, or changes a finding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from github.PullRequest import ReviewComment

from review_agent.core.detection import Severity
from review_agent.core.records import record
from review_agent.core.review import Finding, Review
from review_agent.core.words import counted
from review_agent.publish.anchors import Anchor, IsPublic, anchor, head_lines
from review_agent.publish.conversation import Conversation, Remark, Thread
from review_agent.publish.earlier import Earlier
from review_agent.publish.markers import Marker, without_marker
from review_agent.report import markdown
from review_agent.report.wording import short
from review_agent.sources.github.client import GitHubError

MOST_INLINE_COMMENTS = 25
"""GitHub has been seen to answer 502 to a review of about thirty."""
_MOST_BYTES = 64_000
"""GitHub's limit is 65,536 characters, and a marker or a closing note may be added."""
_DRAFT_IN_THE_WAY = (
    "Could not post the inline comments: the token's owner has a pending review of this pull request. "
    "Submit or discard it on GitHub, and run this again."
)


@record
class Manner:
    """How to post."""

    links: markdown.Links
    inline_floor: Severity | None
    """None for no inline comments."""
    is_public: IsPublic


class Publisher:
    """`review` is the review with people's acceptances applied, and `problems` is what GitHub refused."""

    def __init__(self, conversation: Conversation, review: Review, head: str) -> None:
        self._conversation, self._head = conversation, head
        self._found = self.review = review
        self._earlier: Earlier | None = None
        self.problems: list[GitHubError] = []
        self.is_outdated = self.is_delivered = False

    def read(self) -> None:
        with self._noting_problems():
            remarks = self._conversation.remarks()
            threads: dict[str, Thread] = {}
            if any(remark.marker.is_open for remark in remarks):
                with self._noting_problems():
                    threads = self._conversation.threads()
            self._earlier = Earlier(self._found, self._head, remarks, threads)
            self.review = self._earlier.with_acceptances(self._found, cache(self._has_write_access))

    def post(self, manner: Manner) -> None:
        """Call `read` first. If that failed, only the summary is posted, since nothing else could avoid a repeat."""
        anchors = self._anchors(manner)
        with self._noting_problems():
            # Asked last of all, so that the diff that was just read is known to be this head's.
            self.is_outdated = self._conversation.current_head() != self._head
            if self.is_outdated:
                return
            if self._earlier:
                with self._noting_problems():
                    self._post_new(self._earlier, anchors, manner)
                self._update_old(self._earlier, manner)
            outside = {fingerprint for fingerprint, place in anchors.items() if place is None}
            text = markdown.summary(self.review, manner.links, outside_diff=outside, most_bytes=_MOST_BYTES)
            self._conversation.put_summary(
                text, only_update=self.review.verdict == "pass" and not self.review.listed_hints
            )
            self.is_delivered = True

    def _anchors(self, manner: Manner) -> dict[str, Anchor | None]:
        findings = self.review.findings
        with self._noting_problems():
            patches = self._conversation.patches({finding.path for finding in findings if not finding.commit})
            lines = {path: head_lines(patch) for path, patch in patches.items()}
            return {each.fingerprint: anchor(each, lines.get(each.path, {}), manner.is_public) for each in findings}
        return {}

    def _post_new(self, earlier: Earlier, anchors: dict[str, Anchor | None], manner: Manner) -> None:
        if manner.inline_floor is None:
            return
        placed = [
            (finding, place)
            for finding in self.review.main_findings
            if finding.severity.rank >= manner.inline_floor.rank and (place := anchors.get(finding.fingerprint))
        ]
        # The cap counts comments that are there already, so that running again does not post the next batch.
        new = [pair for pair in placed[:MOST_INLINE_COMMENTS] if not _standing_remark(earlier, pair[0])]
        if not new:
            return
        try:
            self._send(new, manner)
        except GitHubError as error:
            if error.status == 422 and "one pending review" in str(error):
                raise GitHubError(_DRAFT_IN_THE_WAY, error.status) from error
            if error.status != 422 or all(place.suggestion is None for _, place in new):
                raise
            # GitHub does not say which comment it refused. Ranges are what it is strictest about.
            self._send([(finding, Anchor(finding.line, finding.line)) for finding, _ in new], manner)

    def _send(self, new: Sequence[tuple[Finding, Anchor]], manner: Manner) -> None:
        comments = []
        for finding, place in new:
            body = _body(finding, manner, place.suggestion)
            comment = ReviewComment(path=finding.path, body=body, line=place.last, side="RIGHT")
            if place.first < place.last:
                comment.update({"start_line": place.first, "start_side": "RIGHT"})
            comments.append(comment)
        opening = (
            f"{counted(len(new), 'new finding')} in `{short(self._head)}`; the summary comment has the whole review. "
            "Someone with write access can accept a finding by resolving its thread and running the check again."
        )
        self._conversation.post_review(self._head, opening, comments)

    def _update_old(self, earlier: Earlier, manner: Manner) -> None:
        for finding in self._found.findings:
            remark = _standing_remark(earlier, finding)
            with self._noting_problems():
                if remark and not remark.marker.covers(finding):
                    self._conversation.edit(remark, _body(finding, manner))
                elif remark and remark.marker.fingerprint != finding.fingerprint:
                    marker = replace(remark.marker, fingerprint=finding.fingerprint, code=Marker.of(finding).code)
                    self._conversation.edit(remark, marker.above(without_marker(remark.body)))
        unchecked = {gap.path for gap in self._found.gaps}
        for remark in earlier.unpaired:
            if remark.is_mine and remark.path not in unchecked:
                with self._noting_problems():
                    self._close(remark, earlier)

    def _close(self, remark: Remark, earlier: Earlier) -> None:
        if any(entry.finding.fingerprint == remark.marker.fingerprint for entry in self._found.suppressed):
            outcome = "🔕 **Suppressed** in the code"
        elif any(hint.fingerprint == remark.marker.fingerprint for hint in self._found.hints):
            outcome = "💡 **Only a hint:** the code is still there, but it probably does not matter"
        elif earlier.may_live_on(remark):
            outcome = "↪️ **Changed:** this code is gone, but the file has a new finding of the same rule"
        else:
            outcome = "✅ **Fixed:** no longer reported"
        text = (
            f"{outcome} as of `{short(self._head)}`.\n\n<details><summary>The finding</summary>\n\n"
            f"{without_marker(remark.body).rstrip()}\n\n</details>\n"
        )
        # The edit comes first: a resolved thread under an open marker would read as a person's acceptance.
        self._conversation.edit(remark, replace(remark.marker, is_open=False).above(text))
        thread = earlier.thread(remark)
        if thread and thread.can_resolve and not thread.is_resolved:
            # GitHub may offer this and still refuse it without `contents: write`, which few workflows give.
            with suppress(GitHubError):
                self._conversation.resolve(thread)

    def _has_write_access(self, login: str) -> bool:
        with self._noting_problems():
            return self._conversation.has_write_access(login)
        return False

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except GitHubError as error:
            if str(error) not in map(str, self.problems):
                self.problems.append(error)


def _standing_remark(earlier: Earlier, finding: Finding) -> Remark | None:
    """Our comment on this finding. One that was resolved before the finding grew worse no longer stands."""
    mine = [remark for remark in earlier.about(finding) if remark.is_mine]
    covering = (remark for remark in mine if remark.marker.covers(finding))
    unresolved = (remark for remark in mine if (thread := earlier.thread(remark)) and not thread.is_resolved)
    return next(covering, None) or next(unresolved, None)


def _body(finding: Finding, manner: Manner, suggestion: str | None = None) -> str:
    text = markdown.comment(finding, manner.links, suggestion=suggestion, most_bytes=_MOST_BYTES)
    return Marker.of(finding).above(text)

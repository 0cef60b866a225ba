"""The hidden first line by which a later run knows its comments. It is stored on GitHub: add to it, never change it.

Only the very start of a comment is read, since the rest quotes the pull request's code.
"""

from __future__ import annotations

import hashlib
import re
from urllib.parse import quote, unquote

from review_agent.core.detection import Severity
from review_agent.core.records import record
from review_agent.core.review import Finding
from review_agent.workspace.masking import MASK

SUMMARY = "<!-- review-agent:summary v1 -->"
_FINDING = re.compile(
    r"<!-- review-agent:finding v1 id=(\S+) rule=(\S+) severity=(low|medium|high|critical) routes=(\d{1,6})"
    r" state=(open|closed) code=([0-9a-f]*+)[^>\n]{0,400}-->"
)


@record
class Marker:
    """What an inline comment told its readers."""

    fingerprint: str
    rule: str
    severity: Severity
    routes: int
    code: str
    """A digest of the finding without its path, which follows it into a renamed file. May be empty."""
    is_open: bool = True
    """False once the finding is no longer reported. If it comes back, it gets a new comment."""

    @classmethod
    def of(cls, finding: Finding) -> Marker:
        return cls(finding.fingerprint, finding.rule, finding.severity, 1 + len(finding.other_routes), _code(finding))

    @classmethod
    def read(cls, body: str) -> Marker | None:
        found = _FINDING.match(body)
        if not found:
            return None
        return cls(
            unquote(found[1]), unquote(found[2]), Severity(found[3]), int(found[4]), found[6], found[5] == "open"
        )

    def covers(self, finding: Finding) -> bool:
        """Whether the finding is no worse than the comment said."""
        return finding.severity.rank <= self.severity.rank and len(finding.other_routes) < self.routes

    def above(self, text: str) -> str:
        return (
            f"<!-- review-agent:finding v1 id={quote(self.fingerprint)} rule={quote(self.rule)} "
            f"severity={self.severity} routes={self.routes} state={'open' if self.is_open else 'closed'} "
            f"code={self.code} -->\n{text}"
        )


def _code(finding: Finding) -> str:
    lines = dict(enumerate(finding.excerpt.lines, finding.excerpt.first_line)) if finding.excerpt else {}
    line = "".join(lines.get(finding.line, "").split())
    # Once masked, one secret looks like the next.
    if not line or MASK in line:
        return ""
    return hashlib.sha256(ascii((finding.rule, finding.function, line)).encode("ascii")).hexdigest()[:16]


def without_marker(body: str) -> str:
    return body.partition("-->")[2].lstrip("\r\n")

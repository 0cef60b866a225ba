"""Comments that hide a finding: our own, and those of Bandit, Semgrep, Ruff and Flake8."""

from __future__ import annotations

import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from review_agent.core.records import record
from review_agent.rule.base import Rule

_SIGNS = ("review-agent:", "nosec", "nosemgrep", "noqa:")
_MARKER = (
    r"(?i)(?:\{#|#|//|--|/\*|<!--|;)[ \t]{0,8}(?:"
    r"review-agent: ?ignore\[(?P<own>[^\]\[]*)\]"
    r"|nosec\b:?(?P<nosec>(?:[ ,]{1,4}B\d{3}\b)*)"
    r"|nosemgrep\b(?P<nosemgrep>(?:: ?[\w.-]+(?:, ?[\w.-]+)*)?)"
    r"|noqa: ?(?P<noqa>[A-Z]{1,8}\d+(?:[ ,]{1,4}[A-Z]{1,8}\d+)*))"
)
_PRAGMA = r"(?i)(?:^|#)\s*(?:noqa\b|(?:type|pyright|pylint|mypy|ruff|flake8|isort|fmt|pragma): ?\S)[^#]*"


@record
class Marker:
    kind: Literal["own", "nosec", "nosemgrep", "noqa"]
    names: frozenset[str]
    text: str
    reason: str
    line: int

    @property
    def has_reason(self) -> bool:
        """Another tool's comment on the same line, such as `# type: ignore`, is none."""
        return any(map(str.isalnum, re.sub(_PRAGMA, "", self.reason)))

    def hides(self, rule: Rule) -> bool:
        if self.kind == "own":
            return rule.id.lower() in self.names
        if self.kind == "nosemgrep" or (self.kind == "nosec" and not self.names):
            return rule.category == "security"
        return not self.names.isdisjoint(alias.lower() for alias in rule.aliases)


class Markers:
    """The markers of one file. In Python a marker covers its whole statement, elsewhere its line."""

    def __init__(self, text: str, python: bool, need_reason: bool = False) -> None:
        self.all: list[Marker] = []
        self._need_reason = need_reason
        self._covering: dict[int, list[Marker]] = defaultdict(list)
        lowered = text.lower()
        last = max(map(lowered.rfind, _SIGNS))
        if last >= 0:
            last_line = lowered.count("\n", 0, last) + 1
            for comment in _python_comments(text, last_line) if python else _text_comments(text):
                for marker in _markers(comment):
                    self._add(marker, comment)

    def _add(self, marker: Marker, comment: _Comment) -> None:
        self.all.append(marker)
        # Bandit and the linters never look from a line of its own to the next, so neither do their markers.
        if not comment.above or marker.kind in ("own", "nosemgrep"):
            for line in comment.covers:
                self._covering[line].append(marker)

    def cover(self, line: int, marker: Marker) -> None:
        """For a comment that another tool has read."""
        self._covering[line].append(marker)

    def hiding(self, rule: Rule, line: int) -> Marker | None:
        return next((it for it in self.aimed_at(rule, line) if it.has_reason or not self._need_reason), None)

    def aimed_at(self, rule: Rule, line: int) -> list[Marker]:
        return [marker for marker in self.covering(line) if marker.hides(rule)]

    def covering(self, line: int) -> list[Marker]:
        return self._covering.get(line, [])


@record
class _Comment:
    text: str
    line: int
    covers: range
    above: bool
    """It stands on a line of its own, above what it covers."""


def _markers(comment: _Comment) -> Iterator[Marker]:
    found = list(re.finditer(_MARKER, comment.text))
    for match, following in zip(found, [*found[1:], None], strict=False):
        rest = comment.text[match.end() : following.start() if following else None]
        reason = rest.strip().removesuffix("-->").removesuffix("*/").removesuffix("#}").strip(" \t#:-")
        for kind in ("own", "nosec", "nosemgrep", "noqa"):
            if match[kind] is not None:
                names = frozenset(match[kind].lower().replace(",", " ").split())
                yield Marker(kind, names, match[0].lstrip("{#/-*<!; \t"), reason, comment.line)


def _python_comments(text: str, last_line: int) -> Iterator[_Comment]:
    """Those up to `last_line`, and perhaps a few more."""
    waiting: list[tuple[str, int]] = []
    first = 0
    decorated = False
    try:
        for token in tokenize.generate_tokens(io.StringIO(text, newline="\n").readline):
            line = token.start[0]
            if token.type == tokenize.COMMENT:
                waiting.append((token.string, line))
            elif token.type == tokenize.NEWLINE and first:
                yield from (_Comment(comment, at, range(first, line + 1), at < first) for comment, at in waiting)
                # A comment above a decorator speaks of the function.
                waiting = [entry for entry in waiting if decorated and entry[1] < first]
                first = 0
                if line >= last_line and not waiting:
                    return
            elif not first and token.string.strip():
                first, decorated = line, token.string == "@"
    except (tokenize.TokenError, SyntaxError):
        return  # What cannot be told from a string hides nothing.


def _text_comments(text: str) -> Iterator[_Comment]:
    for number, line in enumerate(text.split("\n"), 1):
        match = re.search(_MARKER, line)
        before = line[: match.start()] if match else ""
        is_apart = not before[-1:].strip() and before.count('"') % 2 == 0
        # A template's comment may stand anywhere, and is never sent to the browser.
        if match and (is_apart or match[0].startswith("{#") or (match[0].startswith("<!--") and before.endswith(">"))):
            above = not before.strip()
            yield _Comment(line[match.start() :], number, range(number + above, number + above + 1), above)

"""A team's own rule: a regular expression that no new line may match."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from review_agent.core.detection import Category, Detection, Severity, Site
from review_agent.core.records import record
from review_agent.errors import Unreadable
from review_agent.rule.base import TextFile, TextRule
from review_agent.settings.globs import Globs

if TYPE_CHECKING:
    import regex

SECONDS_FOR_A_LINE = 2.0
_TOKEN = re.compile(r"\\N\{|\\.|\{\d{0,10}(?:,\d{0,10})?\}|(\{|(?<=\[):)", re.DOTALL)
"""The group is what `re` takes literally and `regex` may not: `x{e}` is a fuzzy match there, `[[:alpha:]]` a class."""


@record
class Pattern:
    id: str
    regex: re.Pattern[str]
    message: str
    severity: Severity
    category: Category
    advice: str
    paths: Globs | None

    def rule(self) -> TextRule:
        class TeamRule(_PatternRule):
            """The team's settings forbid this."""

            pattern = self
            id = self.id
            category = self.category
            severity = self.severity
            summary = self.message
            advice = self.advice

        return TeamRule()


class _PatternRule(TextRule):
    pattern: ClassVar[Pattern]
    fires = silent = ()
    looks_for = "team patterns"
    _is_stopped = False

    def reads(self, path: str) -> bool:
        return not self.pattern.paths or self.pattern.paths.match(path)

    def check(self, file: TextFile) -> Iterator[Detection]:
        if not self.reads(file.path):
            return
        for number, line in enumerate(file.text.split("\n"), 1):
            if match := self._search(line):
                start, end = (len(line[:offset].encode("utf-8", "replace")) for offset in match.span())
                site = Site(file.path, number, number, start, end, code=match[0])
                yield Detection(self.id, self.severity, site, self.summary)

    @cached_property
    def _timed(self) -> regex.Pattern[str]:
        """`re` cannot be interrupted."""
        import regex

        return regex.compile(_TOKEN.sub(lambda it: f"\\{it[1]}" if it[1] else it[0], self.pattern.regex.pattern))

    def _search(self, line: str) -> regex.Match[str] | None:
        """After one overrun every file is a gap at once, or the limit would be paid again for each."""
        try:
            if not self._is_stopped:
                return self._timed.search(line, timeout=SECONDS_FOR_A_LINE)
        except TimeoutError:
            self._is_stopped = True
        raise Unreadable(
            f"the pattern `{self.pattern.regex.pattern}` was stopped, since one line took it more than "
            f"{SECONDS_FOR_A_LINE:g} s. Rewrite it without a repetition inside another, such as `(a+)+`"
        )

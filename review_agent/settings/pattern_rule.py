"""A team's own rule: a regular expression that no new line may match."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from review_agent.core.detection import Category, Detection, Severity, Site
from review_agent.core.records import record
from review_agent.rule.base import TextFile, TextRule
from review_agent.settings.globs import Globs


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

    def reads(self, path: str) -> bool:
        return not self.pattern.paths or self.pattern.paths.match(path)

    def check(self, file: TextFile) -> Iterator[Detection]:
        if not self.reads(file.path):
            return
        for number, line in enumerate(file.text.split("\n"), 1):
            if match := self.pattern.regex.search(line):
                start, end = (len(line[:offset].encode("utf-8", "replace")) for offset in match.span())
                site = Site(file.path, number, number, start, end, code=match[0])
                yield Detection(self.id, self.severity, site, self.summary)

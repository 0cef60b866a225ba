"""Everything that the steps of one review share."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from review_agent.baseline.pairing import LineMap
from review_agent.core.change import Change
from review_agent.core.detection import Category
from review_agent.errors import Unreadable
from review_agent.limits import PARSED_CHARACTERS
from review_agent.planner.scope import Scope
from review_agent.python.index.files import Files
from review_agent.rule.base import Rule, TextRule
from review_agent.rule.discovery import discover
from review_agent.settings import Settings
from review_agent.sources.decoding import is_python
from review_agent.workspace.masking import MaskedFiles
from review_agent.workspace.suppression import Markers

if TYPE_CHECKING:
    from pathlib import Path

    from review_agent.core.imported import Imported
    from review_agent.python.reach.analysis import FlowAnalysis

_MOST_STRETCH = 1.25


class Side:
    """The text of one version of the files, as it may be shown and as it hides findings."""

    def __init__(self, read: Callable[[str], str], redactors: Sequence[TextRule], need_reason: bool = False) -> None:
        self._need_reason = need_reason
        self.masked = MaskedFiles(read, redactors)
        self._read = read
        self._markers: dict[str, Markers] = {}

    def markers(self, path: str) -> Markers:
        if path not in self._markers:
            try:
                text = self._read(path)
            except Unreadable:
                text = ""
            python = is_python(path, text[:256].encode("utf-8", "replace"))
            self._markers[path] = Markers(text, python, self._need_reason)
        return self._markers[path]


class Workspace:
    def __init__(self, change: Change, settings: Settings, rules: Sequence[Rule] | None = None) -> None:
        """`rules` stands in for the built-in ones."""
        self.change = change
        self.settings = settings
        self.given_rules = rules
        self.room = PARSED_CHARACTERS
        self._one_batch = 0
        self.scope = Scope(change, settings)
        given = discover() if rules is None else rules
        self.rules = {rule.id: rule for rule in (*given, *(pattern.rule() for pattern in settings.patterns))}
        self.imported: Imported | None = None
        self.advisories: str | Path | None = None
        """The address of an OSV service, or a folder or zip of its records."""
        self.lines = LineMap(change.files)
        self.base_files, self.head_files = Files.of(change, self.scope.role)
        self.redactors = [rule for rule in given if isinstance(rule, TextRule)]
        self.base = Side(self.base_files.text, self.redactors, settings.require_suppression_reason)
        self.head = Side(self.head_files.text, self.redactors, settings.require_suppression_reason)

    def active(self, category: Category) -> list[Rule]:
        """The rules to run, which those of other tools are not."""
        own = (rule for rule in self.rules.values() if not rule.tool)
        return [rule for rule in own if rule.category == category and self.settings.uses(rule)]

    def make_room(self) -> None:
        """Forget every tree and analysis, if they have outgrown this process's share of memory.

        Where one batch alone fills that share, the next would parse the same core of the project again.
        """
        parsed = self.base_files.parsed_characters + self.head_files.parsed_characters
        self._one_batch = self._one_batch or parsed
        if parsed > max(self.room, min(self._one_batch * 2, self.room * _MOST_STRETCH)):
            self._one_batch = 0
            self.base_files.forget()
            self.head_files.forget()
            vars(self).pop("flow", None)
            gc.collect()

    def redact(self, text: str) -> str:
        """Text from outside the files, such as a title. For a file's text, use `head.masked.text`."""
        # Prose gives a password no telling context, so it is known by standing masked in a changed file.
        suspects = [
            word.encode() for word in re.findall(r"[A-Za-z0-9]{4,}", text) if not word.isalpha() and not word.isdigit()
        ]
        read = [path for path, entry in self.scope.entries.items() if suspects and not entry.skipped]
        return self.head.masked.words(text, [path for path in read if self._holds(path, suspects)])

    def _holds(self, path: str, words: list[bytes]) -> bool:
        try:
            data = self.change.head.read(path) or b""
        except Unreadable:
            return False
        return any(word in data for word in words)

    @cached_property
    def flow(self) -> FlowAnalysis:
        from review_agent.python.reach.analysis import FlowAnalysis

        return FlowAnalysis(self.change, self.base_files, self.head_files, self.scope.reviewable, self.settings.team)

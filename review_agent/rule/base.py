"""The kinds of rule that read text and syntax."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from review_agent.core.change import ChangedFile, Role
from review_agent.core.detection import Category, Detection, Severity
from review_agent.core.records import record
from review_agent.core.thresholds import Thresholds
from review_agent.python.syntax.module import Module

Example = str | Mapping[str, str]
"""The text of `app.py`, or several files by path. A path may start with `base/` to stand on that side only.

In a firing example, each line that draws a finding ends in `# fires`. In any example, a line that must draw a hint
ends in `# hint`. The text is dedented before use.
"""


class Rule:
    """A rule is a class in a file of its own. Its docstring says why the defect matters."""

    id: ClassVar[str]
    category: ClassVar[Category]
    severity: ClassVar[Severity]
    """The worst severity that it reports."""
    cwe: ClassVar[tuple[int, ...]] = ()
    summary: ClassVar[str]
    advice: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    """Codes of other linters for the same defect, such as `S608` and `B608`, honoured in suppressions."""
    tool: ClassVar[str] = ""
    """Set only for the rule of another tool, whose results were imported."""
    finds_secrets: ClassVar[bool] = False
    """Whether what such a rule points at is to be masked."""
    fires: ClassVar[tuple[Example, ...]]
    silent: ClassVar[tuple[Example, ...]]


@record
class TextFile:
    path: str
    text: str
    role: Role = "source"


class TextRule(Rule, ABC):
    """Reads every changed text file, in any language, on both sides."""

    in_history: ClassVar[bool] = False
    """Whether a detection also counts when one commit adds it and a later one removes it."""
    looks_for: ClassVar[str] = ""
    """What a report says that a file was checked for, such as "secrets". By default the rule's id."""

    def reads(self, path: str) -> bool:
        """Whether it has anything to check in such a file."""
        return True

    @abstractmethod
    def check(self, file: TextFile) -> Iterable[Detection]: ...

    def redact(self, file: TextFile) -> str:
        """The text with whatever must not be shown masked, on the same lines."""
        return file.text


@record
class ParsedFile:
    module: Module
    touched: Sequence[tuple[int, int]] | None
    """The line ranges, inclusive, that the change touches on this side. None for the whole file."""
    thresholds: Thresholds

    def touches(self, first: int, last: int) -> bool:
        return self.touched is None or any(start <= last and first <= end for start, end in self.touched)


class SyntaxRule(Rule, ABC):
    """Reads one changed Python file at a time, on both sides. It may skip what the change does not touch."""

    @abstractmethod
    def check(self, file: ParsedFile) -> Iterable[Detection]: ...


@record
class ModulePair:
    change: ChangedFile
    base: Module | None
    head: Module | None


class ChangeRule(Rule, ABC):
    """Sees both sides of all the changed Python files at once. Whatever it returns counts as new."""

    yields_to: ClassVar[tuple[str, ...]] = ()
    """Rules that prove what this one suspects. A new finding of theirs through the same code replaces its own."""

    @abstractmethod
    def check(self, files: Sequence[ModulePair], thresholds: Thresholds) -> Iterable[Detection]: ...

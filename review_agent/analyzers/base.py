"""What an analyzer is asked, and where it puts its answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import field

from review_agent.core.detection import Detection
from review_agent.core.plan import Replan, Tool
from review_agent.core.records import mutable, record
from review_agent.core.routes import RouteRow
from review_agent.planner.scope import Entry
from review_agent.python.reach.flows import Flows
from review_agent.workspace import Workspace


@record
class Check:
    """One kind of check that a file got in full. The report's coverage is made of these."""

    path: str
    name: str
    as_code: bool
    is_tool: bool = False
    """Whether `name` is that of another tool, whose results were imported."""


@mutable
class Detected:
    """What the analyzers of one step found. Each detection's rule is one of `Workspace.rules`."""

    base: list[Detection] = field(default_factory=list)
    head: list[Detection] = field(default_factory=list)
    introduced: list[Detection] = field(default_factory=list)
    """New without a comparison."""
    flows: Flows = field(default_factory=dict)
    """Not yet in `base` and `head`, because the files of several batches may reach the same unit."""
    parsed: dict[str, bool] = field(default_factory=dict)
    """The Python files that parse, each with whether it has a base side that does."""
    checks: list[Check] = field(default_factory=list)
    gaps: dict[str, str] = field(default_factory=dict)
    notices: set[str] = field(default_factory=set)
    routes: list[RouteRow] = field(default_factory=list)
    replans: list[Replan] = field(default_factory=list)
    failed: bool = False
    """A checker failed, and no simpler analysis made up for it."""

    def give_up(self, path: str, reason: str) -> None:
        self.gaps.setdefault(path, reason)
        self.failed = True

    def extend(self, other: Detected) -> None:
        self.notices |= other.notices
        self.base += other.base
        self.head += other.head
        self.flows |= other.flows
        self.parsed |= other.parsed
        self.checks += other.checks
        self.gaps = other.gaps | self.gaps
        self.replans += [replan for replan in other.replans if replan not in self.replans]
        self.failed |= other.failed


class Analyzer(ABC):
    """Made anew for each step. It only detects: the executor pairs the sides, rates, places and suppresses."""

    def __init__(self, workspace: Workspace, tool: Tool) -> None:
        self.workspace = workspace
        self.tool = tool

    @abstractmethod
    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        """Some of the step's files. In a large change, other processes get the rest."""

    def finish(self, found: Detected) -> None:  # noqa: B027 most analyzers need nothing here
        """Work that needs all of the step's files. It is done once, with what every `analyse` found."""

"""The fixed plan of a review, and the record of how its steps ran."""

from __future__ import annotations

from typing import Literal

from review_agent.core.change import Role
from review_agent.core.detection import Category
from review_agent.core.records import record
from review_agent.core.usage import Cost

Tool = Literal["security_check", "performance_check", "complexity_check", "generate_report"]
StepStatus = Literal["pending", "running", "done", "failed"]
CATEGORY_OF: dict[Tool, Category] = {
    "security_check": "security",
    "performance_check": "performance",
    "complexity_check": "complexity",
}


@record
class FileNote:
    """A file that was skipped or left unchecked, and why."""

    path: str
    reason: str


@record
class Replan:
    """A checker failed on a file, and the work was tried again with a simpler analysis."""

    path: str
    error: str
    analysis: str
    succeeded: bool


@record
class Step:
    step_id: int
    name: str
    description: str
    tool_name: Tool
    target_files: tuple[str, ...] = ()
    depends_on: tuple[int, ...] = ()
    status: StepStatus = "pending"
    result: str = ""
    duration_sec: float = 0.0
    replans: tuple[Replan, ...] = ()
    focus: str = ""
    """What the model suggests looking at. It changes no finding."""


@record
class Plan:
    pr_summary: str
    steps: tuple[Step, ...]
    skipped: tuple[FileNote, ...] = ()
    change_id: str = ""
    """A digest of the change, so that a saved plan is not run on another."""
    summary_by_model: bool = False
    cost: Cost | None = None
    """Only in a plan that has not been run."""
    roles: tuple[tuple[str, Role], ...] = ()
    """Each file that is read, with what it is taken for."""

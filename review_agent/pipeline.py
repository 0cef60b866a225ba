"""A review from start to end: plan, execute, fix, explain. The change is already open, and nothing is written."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

from review_agent.core.plan import Plan
from review_agent.core.review import Review
from review_agent.core.usage import Cost
from review_agent.executor.steps import Progress, execute
from review_agent.fixes.attaching import with_fixes
from review_agent.planner.planning import adopt, make_plan
from review_agent.workspace import Workspace


class Advisor(Protocol):
    """A model's part in a review. It adds words and patches, and changes no finding, severity or verdict."""

    def advise(self, plan: Plan) -> Plan:
        """The same steps, with a summary and a focus for each."""

    def explain(self, review: Review) -> Review:
        """The same findings, with explanations."""

    def cost(self, plan: Plan) -> Cost:
        """What it has spent so far, and the most that running the plan will take."""


def review(
    workspace: Workspace, advisor: Advisor | None = None, *, saved: Plan | None = None, progress: Progress | None = None
) -> Review:
    """A saved plan is run as it stands. Raises `InputError` if it does not fit the change."""
    planned = plan_for(workspace, saved)
    if advisor and not saved:
        if progress:
            progress(planned)
        planned = advisor.advise(planned)
    reported = execute(workspace, planned, progress)
    # The rules' own fixes come first, so that the advisor is asked for code only where there is none.
    fixed = with_fixes(workspace, reported)
    return advisor.explain(fixed) if advisor else fixed


def plan(workspace: Workspace, advisor: Advisor | None = None) -> Plan:
    """The plan that `review` would run, with its cost."""
    planned = plan_for(workspace)
    if not advisor:
        return replace(planned, cost=Cost())
    planned = advisor.advise(planned)
    return replace(planned, cost=advisor.cost(planned))


def plan_for(workspace: Workspace, saved: Plan | None = None) -> Plan:
    """A new plan, or the saved one if it fits the change. Raises `InputError`."""
    planned = adopt(saved, workspace.scope) if saved else make_plan(workspace.scope)
    return replace(planned, pr_summary=workspace.redact(planned.pr_summary), cost=None)

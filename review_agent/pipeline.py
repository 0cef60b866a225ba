"""Plan, execute and judge one change that is already open. Nothing here reads or writes anything else."""

from __future__ import annotations

from dataclasses import replace

from review_agent.executor.steps import Execution, Hooks
from review_agent.executor.verdict import judged
from review_agent.limits import deep_recursion
from review_agent.model.change import Change
from review_agent.model.plan import Plan
from review_agent.model.review import Review
from review_agent.planner.planning import adopt, make_plan
from review_agent.settings import Settings
from review_agent.workspace import Workspace


def plan_for(workspace: Workspace, saved: Plan | None = None) -> Plan:
    """A new plan, or the saved one if it fits the change. Raises `InputError`."""
    plan = adopt(saved, workspace.scope) if saved else make_plan(workspace.scope)
    return replace(plan, pr_summary=workspace.redact(plan.pr_summary))


def execute(workspace: Workspace, plan: Plan, hooks: Hooks | None = None, *, maintainability: bool = True) -> Review:
    with deep_recursion():
        return judged(Execution(workspace, plan, hooks or Hooks(), maintainability).run())


def review_change(change: Change, settings: Settings, *, maintainability: bool = True) -> Review:
    workspace = Workspace(change, settings)
    return execute(workspace, plan_for(workspace), maintainability=maintainability)

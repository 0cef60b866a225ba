"""Make the fixed four-step plan, and check one that a person has edited."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from review_agent.core.plan import FileNote, Plan, Step, Tool
from review_agent.core.words import counted
from review_agent.errors import InputError
from review_agent.planner.scope import Scope

_CHECKS: dict[Tool, tuple[str, str]] = {
    "security_check": ("Security", "Look for secrets in every text file, and follow untrusted data through the source"),
    "performance_check": ("Performance", "Look for repeated queries, blocked event loops and quadratic work"),
    "complexity_check": ("Complexity", "Measure each touched function before and after the change"),
}


def make_plan(scope: Scope) -> Plan:
    steps = [
        Step(number, name, description, tool, scope.targets(tool))
        for number, (tool, (name, description)) in enumerate(_CHECKS.items(), 1)
    ]
    after = tuple(step.step_id for step in steps)
    report = Step(
        len(steps) + 1, "Report", "Rank the findings and group them into themes", "generate_report", (), after
    )
    return Plan(_summary(scope), (*steps, report), scope.skipped, scope.change_id, roles=scope.roles)


def _summary(scope: Scope) -> str:
    change = scope.change
    if change.whole_tree:
        return f"The whole tree: {counted(len(change.files), 'file')}"
    statuses = Counter(file.status for file in change.files)
    files = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    size = f"{counted(len(change.files), 'file')}: {files}" if files else "no files changed"
    title = change.title.strip().partition("\n")[0]
    return f"{title} ({size})" if title else size.capitalize()


def adopt(plan: Plan, scope: Scope) -> Plan:
    """A saved plan, ready to run on this change. Raises `InputError` if it cannot be."""
    if plan.change_id != scope.change_id:
        raise InputError(
            "The plan was made for another change, or the files have changed since. "
            "Make it again with `review-agent plan` and the same inputs."
        )
    for tool, count in Counter(step.tool_name for step in plan.steps).items():
        if count > 1:
            raise InputError(f"The plan has {count} steps that use {tool}. Merge their target_files into one step.")
    order = run_order(plan)
    if not order or order[-1].tool_name != "generate_report":
        raise InputError("The plan must have a generate_report step, and no other step may depend on it.")
    for step in plan.steps:
        _check_targets(step, scope)
    steps = tuple(replace(step, status="pending", result="", duration_sec=0.0, replans=()) for step in plan.steps)
    return replace(plan, steps=_with_files_once_taken_for_text(steps, scope), skipped=scope.skipped, roles=scope.roles)


def _with_files_once_taken_for_text(steps: tuple[Step, ...], scope: Scope) -> tuple[Step, ...]:
    """0.1.0 named `.wsgi` files, templates, and live code that is named like a test, in the security step alone."""
    named = Counter(path for step in steps for path in step.target_files)
    security = [path for step in steps if step.tool_name == "security_check" for path in step.target_files]
    newly = [it for it in security if it.lower().endswith(".wsgi") or scope.entries[it].is_promoted]
    missing = [it for it in newly if scope.entries[it].analysed and named[it] == 1]
    templates = [it for it in security if scope.entries[it].template and named[it] == 1]
    added = {"performance_check": missing + templates, "complexity_check": missing}
    return tuple(replace(step, target_files=(*step.target_files, *added.get(step.tool_name, ()))) for step in steps)


def _check_targets(step: Step, scope: Scope) -> None:
    allowed = set(scope.entries if step.tool_name == "generate_report" else scope.targets(step.tool_name))
    for path in step.target_files:
        if path not in allowed:
            known = path in scope.entries
            why = f"which {step.tool_name} does not read: it is {scope.why_not_analysed(path)}" if known else ""
            raise InputError(
                f"Step {step.step_id} of the plan names '{path}', {why or 'which is outside the change'}. "
                "Remove it from target_files."
            )


def run_order(plan: Plan) -> list[Step]:
    """The steps as they are listed, except that each follows those it depends on and the report waits."""
    by_id = {step.step_id: step for step in plan.steps}
    if len(by_id) < len(plan.steps):
        raise InputError("Two steps of the plan have the same step_id. Give each its own.")
    for step in plan.steps:
        if missing := [number for number in step.depends_on if number not in by_id]:
            raise InputError(
                f"Step {step.step_id} of the plan depends on step {missing[0]}, which does not exist. "
                "Remove it from depends_on."
            )
    sorter = TopologicalSorter({step.step_id: step.depends_on for step in plan.steps})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise InputError(f"The plan's steps form a cycle: {cycle}. Remove one of them from depends_on.") from error
    order: list[Step] = []
    ready: list[Step] = []
    while sorter.is_active():
        ready += (by_id[number] for number in sorter.get_ready())
        ready.sort(key=lambda step: (step.tool_name == "generate_report", plan.steps.index(step)))
        order.append(ready.pop(0))
        sorter.done(order[-1].step_id)
    return order


def dropped_files(plan: Plan, scope: Scope) -> list[FileNote]:
    """The files that a step should read and that the plan leaves out of it."""
    planned = {step.tool_name: set(step.target_files) for step in plan.steps}
    dropped: dict[str, list[str]] = {}
    for tool in _CHECKS:
        for path in scope.targets(tool):
            if path not in planned.get(tool, ()):
                dropped.setdefault(path, []).append(tool)
    return [FileNote(path, f"the plan leaves it out of {', '.join(tools)}") for path, tools in dropped.items()]

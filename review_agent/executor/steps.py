"""Run a plan's steps in order, and keep the record of each."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from review_agent.analyzers.base import Check, Detected
from review_agent.analyzers.retries import describe
from review_agent.core.plan import CATEGORY_OF, FileNote, Plan, Step, Tool
from review_agent.core.review import Maintainability, Review
from review_agent.core.routes import RouteRow
from review_agent.core.words import counted
from review_agent.executor import report_step
from review_agent.executor.batches import Analysed, analyse_if_large
from review_agent.executor.check_step import analyse, conclude
from review_agent.executor.findings import Results, ranked, rule_info
from review_agent.executor.verdict import judged
from review_agent.limits import deep_recursion, on_a_roomy_stack
from review_agent.planner.planning import dropped_files, run_order
from review_agent.workspace import Workspace

Progress = Callable[[Plan], None]
"""Called whenever a step's status changes. All text that it gets is masked."""


def execute(
    workspace: Workspace, plan: Plan, progress: Progress | None = None, *, maintainability: bool = True
) -> Review:
    with deep_recursion():
        execution = _Execution(workspace, plan, progress or (lambda plan: None), maintainability)
        return judged(on_a_roomy_stack(execution.run))


class _Execution:
    def __init__(self, workspace: Workspace, plan: Plan, progress: Progress, with_maintainability: bool) -> None:
        self._workspace = workspace
        self._plan = plan
        self._progress = progress
        self._with_maintainability = with_maintainability
        self._results = Results(gaps=dropped_files(plan, workspace.scope))
        self._checks: dict[Tool, list[Check]] = {}
        self._notices: set[str] = set()
        self._routes: list[RouteRow] = []

    def run(self) -> Review:
        """The review, with its verdict still to be given."""
        *checks, report = run_order(self._plan)
        self._progress(self._plan)
        for step in checks:
            self._check(step)
        started = self._start(report)
        review = self._sum_up()
        self._finish(
            replace(report, status="done", result=f"{counted(len(review.findings), 'finding')} ranked"), started
        )
        return replace(review, plan=self._plan)

    def _record(self, step: Step) -> None:
        steps = tuple(step if each.step_id == step.step_id else each for each in self._plan.steps)
        self._plan = replace(self._plan, steps=steps)
        self._progress(self._plan)

    def _start(self, step: Step) -> float:
        self._record(replace(step, status="running"))
        return time.perf_counter()

    def _finish(self, step: Step, started: float) -> None:
        self._record(replace(step, duration_sec=time.perf_counter() - started))

    @cached_property
    def _batched(self) -> Analysed | None:
        """For a large change, the work of all the check steps. Its time counts for the first of them."""
        targets = {step.tool_name: step.target_files for step in self._plan.steps if step.tool_name in CATEGORY_OF}
        return analyse_if_large(self._workspace, targets, self._with_maintainability)

    def _check(self, step: Step) -> None:
        started = self._start(step)
        found = Detected()
        try:
            if self._batched:
                found = self._batched.found[step.tool_name]
            else:
                analyse(self._workspace, step.tool_name, step.target_files, found)
            results = conclude(self._workspace, step, found)
        except Exception as error:
            results = Results()
            found.checks.clear()
            for path in step.target_files or ["."]:
                found.give_up(path, f"{step.tool_name} failed: {describe(error)}")
        self._checks[step.tool_name] = found.checks
        self._routes += found.routes
        self._notices |= found.notices
        mask = self._workspace.head.masked.words
        results.gaps = [FileNote(path, mask(reason, [path])) for path, reason in found.gaps.items()]
        self._results.extend(results)
        replans = sorted(found.replans, key=lambda each: each.path)
        summary = counted(len(results.findings), "finding")
        step = replace(
            step,
            status="failed" if found.failed else "done",
            result=f"{summary}, {counted(len(results.gaps), 'gap')}" if results.gaps else summary,
            replans=tuple(replace(each, error=mask(each.error, [each.path])) for each in replans),
        )
        self._finish(step, started)

    def _maintainability(self) -> Iterable[Maintainability]:
        steps = [step for step in self._plan.steps if step.tool_name == "complexity_check"]
        if not (steps and self._with_maintainability):
            return ()
        if self._batched:
            return self._batched.maintainability
        return report_step.maintainability(self._workspace, sorted(steps[0].target_files))

    def _sum_up(self) -> Review:
        workspace, results = self._workspace, self._results
        if workspace.imported:
            from review_agent.executor.merging import merge_imported

            merge_imported(workspace, results)
        findings = tuple(sorted(results.findings, key=ranked))
        hints = report_step.hints_beside(findings, sorted(results.hints, key=ranked))
        suppressed = (entry.finding for entry in results.suppressed)
        named = {each.rule for each in (*findings, *hints, *results.fixed, *suppressed)}
        checks = (check for tool in CATEGORY_OF for check in self._checks.get(tool, ()))
        return Review(
            verdict="incomplete",
            verdict_reason="",
            plan=self._plan,
            findings=findings,
            fixed=tuple(sorted(results.fixed, key=ranked)),
            suppressed=tuple(sorted(results.suppressed, key=lambda entry: ranked(entry.finding))),
            gaps=report_step.one_per_file(results.gaps),
            skipped=self._plan.skipped,
            themes=report_step.themes(workspace, findings),
            maintainability=tuple(self._maintainability()),
            notices=(
                *map(workspace.redact, (*workspace.settings.notices, *sorted(self._notices))),
                *report_step.misspelt_markers(workspace),
                *dict.fromkeys(report_step.markers_without_reason(workspace, findings)),
            ),
            rules=tuple(rule_info(workspace.rules[name]) for name in sorted(named)),
            fail_on=workspace.settings.fail_on,
            fail_on_by_category=tuple(workspace.settings.fail_on_by_category.items()),
            base_label=workspace.change.base_label,
            head_label=workspace.change.head_label,
            hints=hints,
            routes=tuple(self._routes),
            coverage=tuple(report_step.coverage(workspace, checks)),
        )

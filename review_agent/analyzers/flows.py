"""Run one step's flow rules, and re-plan what fails with a shallower analysis."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal

from review_agent.analyzers.base import Detected
from review_agent.analyzers.retries import describe
from review_agent.core.plan import Replan
from review_agent.rule import FlowRule
from review_agent.workspace import Workspace

Depth = Literal["project", "file", "function"]
_SIMPLER: dict[Depth, str] = {"file": "within the file", "function": "within each function"}


def detect_flows(workspace: Workspace, rules: Sequence[FlowRule], targets: Collection[str], found: Detected) -> None:
    def attempt(paths: Collection[str], depth: Depth) -> dict[str, str]:
        try:
            result = workspace.flow.detect(rules, paths, depth)
        except Exception as error:
            return dict.fromkeys(paths, describe(error))
        found.flows |= result.flows
        return dict(result.failures)

    for path, error in sorted(attempt(targets, "project").items()):
        for depth, analysis in _SIMPLER.items():
            failures = attempt([path], depth)
            found.replans.append(Replan(path, error, analysis, not failures))
            if not failures:
                break
            error = next(iter(failures.values()))
        else:
            found.give_up(path, f"the flow analysis failed: {error}")

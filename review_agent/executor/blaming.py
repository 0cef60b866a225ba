"""Give `baseline.blame` what it needs to know of one step's flows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from review_agent.analyzers.base import Detected
from review_agent.baseline.blame import Blame
from review_agent.baseline.defects import Outcome
from review_agent.baseline.dependencies import Definition, Dependencies
from review_agent.core.detection import Detection
from review_agent.python.reach.units import Units
from review_agent.workspace import Workspace


def with_old_flows_doubted(workspace: Workspace, found: Detected, new: list[Outcome]) -> list[Outcome]:
    keys = defaultdict(list)
    for (path, unit, _), (_, head) in sorted(found.flows.items()):
        for it in head:
            keys[it.rule, it.site, it.source].append((path, unit))
    units = cache(lambda path: Units(workspace.head_files.module(path)).by_key)

    def found_from(route: Detection) -> Iterator[Definition]:
        return (units(path)[unit] for path, unit in keys[route.rule, route.site, route.source])

    blame = Blame(
        workspace.lines,
        Dependencies(workspace.change, workspace.base_files, workspace.head_files, workspace.scope.reviewable),
        found_from,
        lambda pairs: workspace.flow.serves_differently(pairs),
        {rule.id for rule in workspace.active("security")},
    )
    return blame.judged(new, found.base)

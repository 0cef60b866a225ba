"""Analyse a large change in batches of neighbouring files, on several cores and in bounded memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial

from review_agent import limits
from review_agent.analyzers.base import Detected
from review_agent.analyzers.retries import describe
from review_agent.core.change import Change
from review_agent.core.plan import Tool
from review_agent.core.records import mutable
from review_agent.core.review import Maintainability
from review_agent.executor.check_step import analyse
from review_agent.executor.report_step import maintainability
from review_agent.planner.scope import Entry
from review_agent.rule.base import Rule
from review_agent.settings import Settings
from review_agent.workspace import Workspace

BATCH_BYTES = 150_000
"""Of Python. Memory is given back only between batches, and each brings in the files that it calls."""
_FEWEST_BATCHES = 3
"""Fewer are done sooner than another process starts and parses the same callees."""
_TEXT_IS_CHEAPER = 20

Targets = Mapping[Tool, Sequence[str]]


@mutable
class Analysed:
    found: dict[Tool, Detected] = field(default_factory=dict)
    maintainability: list[Maintainability] = field(default_factory=list)


def analyse_if_large(workspace: Workspace, targets: Targets, measure: bool) -> Analysed | None:
    """Every step's files at once, because the steps share their trees and analyses."""
    batches = _split(workspace, targets)
    if len(batches) < 2:
        return None
    from review_agent.executor.workers import share_out

    processes = min(cores(), limits.MAX_PROCESSES, len(batches))
    workspace.room = limits.PARSED_CHARACTERS // processes
    change = replace(workspace.change, history=tuple)
    elsewhere = partial(_worker, change, workspace.settings, workspace.given_rules, workspace.room, measure)
    whole = Analysed({tool: Detected() for tool in targets})
    for part in share_out(batches, partial(_analyse_batch, workspace, measure), elsewhere, processes):
        whole.maintainability += part.maintainability
        for tool, found in part.found.items():
            whole.found[tool].extend(found)
    return whole


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _split(workspace: Workspace, targets: Targets) -> list[Targets]:
    """In order of path, since neighbours call the same code. The number of cores has no say in it."""
    paths = sorted({path for each in targets.values() for path in each})
    weights = [_weight(workspace.scope.entries[path]) for path in paths]
    count = sum(weights) // BATCH_BYTES
    if count < _FEWEST_BATCHES:
        return [targets]
    groups: dict[int, list[str]] = {}
    total, passed = sum(weights), 0
    for path, weight in zip(paths, weights, strict=True):
        groups.setdefault(min(passed * count // total, count - 1), []).append(path)
        passed += weight
    wanted = {tool: set(each) for tool, each in targets.items()}
    return [{tool: [path for path in group if path in wanted[tool]] for tool in targets} for group in groups.values()]


def _weight(entry: Entry) -> int:
    return entry.size if entry.analysed or entry.template else entry.size // _TEXT_IS_CHEAPER


def _worker(
    change: Change, settings: Settings, rules: Sequence[Rule] | None, room: int, measure: bool
) -> Callable[[Targets], Analysed]:
    workspace = Workspace(change, settings, rules)
    workspace.room = room
    return partial(_analyse_batch, workspace, measure)


def _analyse_batch(workspace: Workspace, measure: bool, batch: Targets) -> Analysed:
    workspace.make_room()
    analysed = Analysed()
    with limits.deep_recursion():
        for tool, paths in batch.items():
            found = analysed.found[tool] = Detected()
            try:
                analyse(workspace, tool, paths, found)
            except Exception as error:
                for path in paths:
                    found.give_up(path, f"{tool} failed: {describe(error)}")
        if measure:
            analysed.maintainability += maintainability(workspace, batch.get("complexity_check", ()))
    return analysed

"""Check that analysing only what a change reaches finds the same as analysing both whole trees and comparing."""

from __future__ import annotations

import argparse
import gc
import json
import sys
import tempfile
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from pulls import between, find_clone

from review_agent import limits
from review_agent.analyzers import python
from review_agent.analyzers.base import Detected
from review_agent.analyzers.flows import detect_flows
from review_agent.core.change import Change
from review_agent.core.plan import CATEGORY_OF, Tool
from review_agent.core.review import Review
from review_agent.errors import Unreadable
from review_agent.executor import steps
from review_agent.executor.check_step import analyse
from review_agent.executor.steps import execute
from review_agent.pipeline import plan_for
from review_agent.python.flow.engine import Depth
from review_agent.python.reach.analysis import FlowAnalysis
from review_agent.python.reach.selection import Key, Selection
from review_agent.python.reach.units import Units
from review_agent.rule import FlowRule
from review_agent.settings import Settings
from review_agent.sources.local import open_change
from review_agent.workspace import Workspace


class EveryUnit(FlowAnalysis):
    """Selects all units of its targets, whether or not they changed."""

    def _selection(self, targets: Collection[str], depth: Depth) -> Selection:
        selection = super()._selection((), depth)
        old_paths = {file.path: file.old_path for file in self._change.files}
        for path in targets:
            for files, name in zip(self._files, (old_paths.get(path, path), path), strict=True):
                with suppress(Unreadable):
                    for unit in Units(files.module(name)).by_key if name else ():
                        selection.add(Key(path, unit))
        return selection


def exhaustive(change: Change) -> Review:
    """Text and syntax rules read one file at a time, so for them the whole of each changed file is all there is."""
    workspace = Workspace(change, Settings())
    workspace.room = sys.maxsize
    scope = workspace.scope
    workspace.flow = EveryUnit(change, workspace.base_files, workspace.head_files, scope.reviewable, Settings().team)
    unchanged = [
        path
        for path in change.head.paths()
        if path.endswith(".py") and path not in scope.entries and scope.reviewable(path)
    ]

    def analyse_all(workspace: Workspace, tool: Tool, paths: Iterable[str], found: Detected) -> None:
        analyse(workspace, tool, paths, found)
        if rules := [rule for rule in workspace.active(CATEGORY_OF[tool]) if isinstance(rule, FlowRule)]:
            detect_flows(workspace, rules, unchanged, found)

    with (
        patch.object(steps, "analyse", analyse_all),
        patch.object(steps, "analyse_if_large", lambda *arguments: None),
        patch.object(python, "touched_ranges", lambda *arguments: (None, None)),
    ):
        return execute(workspace, plan_for(workspace), maintainability=False)


def outcome(review: Review) -> set[str]:
    findings = {f"{it.severity} {it.rule} at {it.path}:{it.line} ({it.fingerprint[:8]})" for it in review.findings}
    return findings | {f"gap at {gap.path}: {gap.reason}" for gap in review.gaps}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", nargs="?", type=Path, default=Path(__file__).with_name("merged.jsonl"))
    parser.add_argument("--clones", type=Path, default=Path("clones"), help="folder of clones named owner+name")
    parser.add_argument("--count", type=int, default=30, help="how many changes, spread evenly over the list")
    parser.add_argument("--undone", action="store_true", help="review each change reversed")
    options = parser.parse_args()
    gc.set_threshold(*limits.GC_THRESHOLDS)
    rows = [json.loads(line) for line in options.changes.read_text(encoding="utf-8").splitlines()]
    count = min(options.count, len(rows))
    equal = findings = 0
    for row in (rows[index * len(rows) // count] for index in range(count)):
        clone = find_clone(options.clones, row["repo"]) or sys.exit(f"no clone in {options.clones} of {row['repo']}")
        commit = row.get("commit") or row["fix"]
        ends = (commit, f"{commit}^") if options.undone else (f"{commit}^", commit)
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            pull = between(clone, *ends, Path(scratch))
            with open_change(pull.repo, base=pull.base, head=pull.head) as change:
                workspace = Workspace(change, Settings())
                quick = outcome(execute(workspace, plan_for(workspace), maintainability=False))
                whole = outcome(exhaustive(change))
        gc.collect()
        equal += quick == whole
        findings += len(whole)
        verdict = "equal" if quick == whole else "DIFFERENT"
        print(f"{row['repo']} {commit[:10]}: {verdict}, {len(whole)} found, {time.perf_counter() - started:.0f} s")
        for where, surplus in (("the whole trees", whole - quick), ("the review", quick - whole)):
            for line in sorted(surplus):
                print(f"    only in {where}: {line}")
        sys.stdout.flush()
    print(f"{equal} of {count} changes give equal findings; the whole trees give {findings} in all")
    return int(equal < count)


if __name__ == "__main__":
    sys.exit(main())

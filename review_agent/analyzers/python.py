"""Run the syntax, flow and change rules on Python source."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from review_agent.analyzers.base import Analyzer, Check, Detected
from review_agent.analyzers.flows import detect_flows
from review_agent.analyzers.module_pairs import Pairs
from review_agent.analyzers.retries import Job, attempt, describe, run_jobs
from review_agent.baseline.touched import touched_ranges
from review_agent.core.detection import Detection
from review_agent.core.plan import CATEGORY_OF, Replan
from review_agent.errors import Unreadable
from review_agent.limits import deep_recursion
from review_agent.planner.scope import Entry
from review_agent.python.reach.flows import united
from review_agent.rule import ChangeRule, FlowRule, ModulePair, ParsedFile, RoutePass, RouteRule, SyntaxRule, TextRule
from review_agent.sources.decoding import is_python
from review_agent.workspace import Workspace

NOT_IN_CLONE = "is not in this clone, so it was not searched for users of the changed code."


class PythonAnalyzer(Analyzer):
    def analyse(self, entries: Sequence[Entry], found: Detected) -> None:
        workspace = self.workspace
        pairs = [pair for entry in entries if entry.analysed and (pair := _parsed_pair(workspace, entry, found))]
        found.parsed |= {pair.change.path: pair.base is not None for pair in pairs}
        rules = workspace.active(CATEGORY_OF[self.tool])
        if syntax_rules := [rule for rule in rules if isinstance(rule, SyntaxRule)]:
            for pair in pairs:
                _detect_syntax(workspace, syntax_rules, pair, found)
        if pairs and (flow_rules := [rule for rule in rules if isinstance(rule, FlowRule)]):
            detect_flows(workspace, flow_rules, [pair.change.path for pair in pairs], found)
        for path, reason in workspace.head_files.not_in_clone.items():
            if path in workspace.head_files.changed or not workspace.scope.reviewable(path):
                continue
            if workspace.head_files.is_stray(path):
                found.notices.add(f"{path} {NOT_IN_CLONE}")
            else:
                found.gaps.setdefault(path, f"the change may use it or be used by it, but {reason}")

    def finish(self, found: Detected) -> None:
        workspace, category = self.workspace, CATEGORY_OF[self.tool]
        rules = [rule for rule in workspace.active(category) if not isinstance(rule, TextRule)]
        for rule in rules if found.parsed else ():
            if isinstance(rule, ChangeRule):
                _detect_across(workspace, rule, Pairs(workspace, found.parsed), found)
        if found.parsed and (route_rules := [rule for rule in rules if isinstance(rule, RouteRule)]):
            _detect_on_routes(workspace, route_rules, found)
        base, head = united(found.flows)
        found.base += base
        found.head += head
        for path in found.parsed.keys() - found.gaps.keys():
            if any(workspace.settings.level(rule, path) != "off" for rule in rules):
                found.checks.append(Check(path, category, as_code=True))


def _parsed_pair(workspace: Workspace, entry: Entry, found: Detected) -> ModulePair | None:
    """None, with a gap, if the head side does not parse. The base side is left out if it was never reviewed."""
    file = entry.file
    try:
        head = None if file.status == "deleted" else workspace.head_files.module(file.path)
    except Unreadable as error:
        found.gaps.setdefault(file.path, str(error))
        return None
    try:
        old = file.old_path
        if old and workspace.scope.reviewable(old) and is_python(old, workspace.change.base.read(old) or b""):
            return ModulePair(file, workspace.base_files.module(old), head)
    except Unreadable:
        pass  # With nothing to vouch for it, whatever is at head counts as new.
    return ModulePair(file, None, head)


def _detect_syntax(workspace: Workspace, rules: Sequence[SyntaxRule], pair: ModulePair, found: Detected) -> None:
    touched = touched_ranges(pair.change, pair.base, pair.head) if pair.base and pair.head else (None, None)
    sides = [
        (into, ParsedFile(module, ranges, workspace.settings.thresholds))
        for into, module, ranges in zip((found.base, found.head), (pair.base, pair.head), touched, strict=True)
        if module
    ]
    for rule in rules:
        whole: list[Job] = [(into, partial(rule.check, each)) for into, each in sides]
        parts = ((into, partial(rule.check, part)) for into, each in sides for part in _syntax_parts(each))
        attempt(rule, pair.change.path, whole, "one definition at a time", parts, found)


def _syntax_parts(file: ParsedFile) -> Iterator[ParsedFile]:
    for node in file.module.tree.body:
        span = (node.lineno, node.end_lineno or node.lineno)
        if file.touches(*span):
            yield replace(file, touched=[span])


def _detect_on_routes(workspace: Workspace, rules: Sequence[RouteRule], found: Detected) -> None:
    def detect(paths: Collection[str]) -> list[Detection]:
        runs = {rule: RoutePass(rule, workspace.flow.route_changes(paths)) for rule in rules}
        with deep_recursion():
            for rule, run in runs.items():
                rule.check(run)
        detections = (detection for run in runs.values() for detection in run.detections)
        role = workspace.head_files.role
        return [
            replace(it, doubt=it.doubt or "It is in an example.") if role(it.site.path) == "example" else it
            for it in detections
        ]

    try:
        found.introduced += detect(found.parsed)
    except Exception as error:
        reason = f"the check of routes failed: {describe(error)}"
        for path in found.parsed:
            is_checked = not workspace.change.whole_tree and not run_jobs([(found.introduced, partial(detect, [path]))])
            found.replans.append(Replan(path, reason, "one file at a time", is_checked))
            if not is_checked:
                found.give_up(path, reason)


def _detect_across(workspace: Workspace, rule: ChangeRule, pairs: Sequence[ModulePair], found: Detected) -> None:
    thresholds = workspace.settings.thresholds
    try:
        found.introduced += list(rule.check(pairs, thresholds))
        return
    except Exception as error:
        reason = f"{rule.id} failed: {describe(error)}"
    sound = [pair for pair in pairs if not run_jobs([([], partial(rule.check, [pair], thresholds))])]
    together = not run_jobs([(found.introduced, partial(rule.check, sound, thresholds))])
    if not together:
        run_jobs((found.introduced, partial(rule.check, [pair], thresholds)) for pair in sound)
    checked = {pair.change.path for pair in sound}
    for path in (pair.change.path for pair in pairs):
        if path not in checked or not together:
            found.replans.append(Replan(path, reason, "one file at a time", path in checked))
        if path not in checked:
            found.give_up(path, reason)

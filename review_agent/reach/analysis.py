"""Give the events of the selected units to the rules, on both sides."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from review_agent.flow.engine import Analysis, Depth, Engine
from review_agent.flow.knowledge import Knowledge
from review_agent.limits import deep_recursion
from review_agent.model.change import Change
from review_agent.model.detection import Detection, Standing
from review_agent.model.team import TeamKnowledge
from review_agent.reach.selection import Key, Selection
from review_agent.rule.discovery import discover_libraries
from review_agent.rule.flow import FlowRule
from review_agent.semantic.files import Files
from review_agent.semantic.project import Project


@dataclass
class FlowResult:
    base: list[Detection] = field(default_factory=list)
    head: list[Detection] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


class FlowAnalysis:
    """One for a whole review, so that the security and performance steps interpret each function once."""

    def __init__(
        self, change: Change, base: Files, head: Files, reviewable: Callable[[str], bool], team: TeamKnowledge
    ) -> None:
        self._change = change
        self._files = base, head
        self._reviewable = reviewable
        self._knowledge = Knowledge(discover_libraries(), team)
        self._engines: dict[Depth, tuple[Engine, Engine]] = {}
        self._selections: dict[tuple[Depth, frozenset[str]], Selection] = {}

    def detect(self, rules: Sequence[FlowRule], targets: Collection[str], depth: Depth = "project") -> FlowResult:
        with deep_recursion():
            selection = self._selection(targets, depth)
            listeners: dict[str, list[FlowRule]] = {}
            for rule in rules:
                for kind in rule.events:
                    listeners.setdefault(kind, []).append(rule)
            result = FlowResult()
            done: set[Key] = set()
            while pending := [key for key in selection.analyses if key not in done]:
                done.update(pending)
                for key in pending:
                    self._check(selection, key, listeners, result)
        result.failures = {**selection.failures, **result.failures}
        result.head = _without_ordinary(result.base, result.head)
        return result

    def _selection(self, targets: Collection[str], depth: Depth) -> Selection:
        if depth not in self._engines:
            base = Project(self._files[0], self._knowledge.modules)
            head = Project(self._files[1], self._knowledge.modules, None if self._change.whole_tree else base)
            self._engines[depth] = Engine(base, self._knowledge, depth), Engine(head, self._knowledge, depth)
        key = depth, frozenset(targets)
        if key not in self._selections:
            self._selections[key] = Selection(self._change, self._engines[depth], self._reviewable)
            self._selections[key].start_from(targets)
        return self._selections[key]

    def _check(self, selection: Selection, key: Key, listeners: dict[str, list[FlowRule]], result: FlowResult) -> None:
        before, after = selection.analyses[key]
        try:
            head = _detections(after, listeners)
            base = head if before is after else _detections(before, listeners)
        except Exception as error:
            result.failures.setdefault(key.path, f"{type(error).__name__}: {error}")
            return
        for at_base, found, kept in ((True, base, result.base), (False, head, result.head)):
            for detection in found:
                kept.append(detection)
                if detection.standing is Standing.DEFECT and not self._change.whole_tree:
                    for site in filter(None, (detection.site, detection.source)):
                        selection.add_around(site.path, site.line, at_base)


def _detections(analysis: Analysis | None, listeners: dict[str, list[FlowRule]]) -> list[Detection]:
    by_rule: dict[FlowRule, list[Detection]] = {}
    for event in analysis.events if analysis else ():
        for rule in listeners.get(event.kind, ()):
            by_rule.setdefault(rule, []).extend(rule.check(event))
    return [found for rule, detections in by_rule.items() for found in rule.condense(detections)]


def _without_ordinary(base: list[Detection], head: list[Detection]) -> list[Detection]:
    """An unguarded value matters only if that very value had a guard against that rule's sinks."""

    def subject(detection: Detection) -> tuple[str, ...]:
        source = detection.source or detection.site
        return detection.rule, source.function.rpartition(".")[2], source.code

    guarded = {subject(detection) for detection in base if detection.standing is Standing.GUARDED}
    return [it for it in head if it.standing is not Standing.UNGUARDED or subject(it) in guarded]

"""Give the events of the selected units to the rules, on both sides."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import field

from review_agent.core.change import Change
from review_agent.core.detection import Detection, Standing
from review_agent.core.records import mutable
from review_agent.core.team import TeamKnowledge
from review_agent.limits import deep_recursion
from review_agent.python.facts.guards.changes import RouteChanges
from review_agent.python.facts.routes.served import RouteServing
from review_agent.python.facts.settings import Settings
from review_agent.python.flow.engine import Analysis, Depth, Engine, Unit
from review_agent.python.flow.knowledge import Knowledge
from review_agent.python.index.files import Files
from review_agent.python.index.project import Project
from review_agent.python.reach.access import changed_routes
from review_agent.python.reach.flows import Flows, Sides
from review_agent.python.reach.habits import beside_old_habits, beside_old_neighbours, beside_the_house_style
from review_agent.python.reach.rerouting import routes_of
from review_agent.python.reach.selection import Key, Selection
from review_agent.python.reach.side_code import with_doubts
from review_agent.python.syntax.module import Function
from review_agent.rule.discovery import discover_libraries
from review_agent.rule.flow import FlowRule
from review_agent.rule.passes import EventIndex, Pass

_Seen = tuple[list[Detection], list[tuple[FlowRule, Hashable, Callable[[Pass], None]]]]
"""One side's detections, and the searches that its rules have put off."""


@mutable
class FlowResult:
    flows: Flows = field(default_factory=dict)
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
        self._route_changes: dict[frozenset[str], RouteChanges] = {}

    def detect(self, rules: Sequence[FlowRule], targets: Collection[str], depth: Depth = "project") -> FlowResult:
        with deep_recursion():
            selection = self._selection(targets, depth)
            result = FlowResult()
            done: set[Key] = set()
            while pending := [key for key in selection.analyses if key not in done]:
                done.update(pending)
                for key in sorted(pending):
                    self._check(selection, key, depth, rules, result)
        result.failures = {**selection.failures, **result.failures}
        return result

    def serves_differently(self, units: Iterable[tuple[Unit, Unit]]) -> bool:
        """Whether the settings differ, or the routes of these units, each given at base and at head."""
        engines = self.engines()
        settings = [engine.fact(Settings) for engine in engines]
        if any(fact.may_be_touched_by(path) for fact in settings for path in sorted(self._files[1].changed)):
            before, after = ({name: it.value for name, it in fact.deployed().items()} for fact in settings)
            if before != after:
                return True
        return any(routes_of(engines[0], old) != routes_of(engines[1], new) for old, new in units)

    def route_changes(self, targets: Collection[str]) -> RouteChanges:
        """The routes that a change to these files may add, remove or guard differently."""
        key = frozenset(targets)
        if key not in self._route_changes:
            with deep_recursion():
                self._route_changes[key] = changed_routes(self._change, self.engines(), self._reviewable, key)
        return self._route_changes[key]

    def engines(self, depth: Depth = "project") -> tuple[Engine, Engine]:
        """At base and at head."""
        if depth not in self._engines:
            base = Project(self._files[0], self._knowledge.modules)
            head = Project(self._files[1], self._knowledge.modules, None if self._change.whole_tree else base)
            self._engines[depth] = (
                Engine(base, self._knowledge, depth, RouteServing),
                Engine(head, self._knowledge, depth, RouteServing),
            )
        return self._engines[depth]

    def _selection(self, targets: Collection[str], depth: Depth) -> Selection:
        key = depth, frozenset(targets)
        if key not in self._selections:
            self._selections[key] = Selection(self._change, self.engines(depth), self._reviewable)
            self._selections[key].start_from(targets)
        # Each step grows a copy of its own, so that it does not matter which of them runs first.
        own = copy.copy(self._selections[key])
        own.analyses, own.failures = dict(own.analyses), dict(own.failures)
        return own

    def _check(
        self, selection: Selection, key: Key, depth: Depth, rules: Sequence[FlowRule], result: FlowResult
    ) -> None:
        try:
            base, head = _both_sides(self._engines[depth], selection.analyses[key], rules)
            head = self._beside_habits(selection, key, depth, rules, base, head)
        except Exception as error:
            result.failures.setdefault(key.path, f"{type(error).__name__}: {error}")
            return
        if base or head:
            result.flows[key.path, key.unit, depth] = base, head
        for at_base, found in ((True, base), (False, head)):
            for detection in found:
                if detection.standing is Standing.DEFECT and not self._change.whole_tree:
                    for site in filter(None, (detection.site, detection.source)):
                        selection.add_around(site.path, site.line, at_base)

    def _beside_habits(
        self,
        selection: Selection,
        key: Key,
        depth: Depth,
        rules: Sequence[FlowRule],
        base: list[Detection],
        head: list[Detection],
    ) -> list[Detection]:
        (old, new), analysis = self._engines[depth], selection.analyses[key][1]
        head, before = beside_old_habits(base, head), selection.module_at_base(key.path)
        if not (analysis and isinstance(analysis.unit, Function)) or any(it.habit for it in base):
            return head

        def found_in(function: Function) -> list[Detection]:
            return _detections(old, old.analyse(function), rules)[0]

        if before:
            head = beside_old_neighbours(head, new, analysis.unit, before, found_in)
        return beside_the_house_style(head, old, analysis.unit, before, found_in)


def _both_sides(engines: Sequence[Engine], analyses: Sequence[Analysis | None], rules: Sequence[FlowRule]) -> Sides:
    sides = list(zip(engines, analyses, strict=True))
    seen = [_detections(engine, analysis, rules) if analysis else ([], []) for engine, analysis in sides]
    keys = [Counter((rule.id, key) for rule, key, _ in postponed) for _, postponed in seen]
    found = []
    for (engine, analysis), (detections, postponed) in zip(sides, seen, strict=True):
        found.append(list(detections))
        for rule, key, search in postponed:
            if analysis and keys[0][rule.id, key] != keys[1][rule.id, key]:
                search(run := Pass(rule, engine, EventIndex(analysis.events)))
                found[-1] += run.detections
    guarded = {it.rule for it in found[0] if it.standing is Standing.GUARDED}
    base, head = (
        with_doubts(engine, analysis.unit, detections, rules, guarded) if analysis else []
        for (engine, analysis), detections in zip(sides, found, strict=True)
    )
    return base, head


def _detections(engine: Engine, analysis: Analysis, rules: Sequence[FlowRule]) -> _Seen:
    """The two sides share these unless the analysis, or a fact that a rule asks for, looked at a changed file."""

    def check() -> _Seen:
        events = EventIndex(engine.analyse(analysis.unit).events)
        found, postponed = [], []
        for rule in rules:
            run = Pass(rule, engine, events)
            rule.check(run)
            found += run.detections
            postponed += [(rule, key, search) for key, search in run.postponed]
        return found, postponed

    return engine.project.memo(("detections", analysis.unit, *rules), check) if analysis.events else ([], [])

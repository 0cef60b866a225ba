"""What a flow rule is given: the events of one function, the project's facts, and a way to report."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar, cast

from review_agent.core.detection import Detection, Mend, Severity, Site, Standing, TraceStep
from review_agent.python.facts.effects import Effects, PassEffects
from review_agent.python.facts.extents import Extent, Extents
from review_agent.python.flow.engine import Engine
from review_agent.python.flow.events import Event, Loop
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.library import Destination, Sink
from review_agent.python.flow.operations import Bind, Operation
from review_agent.python.flow.origins import Place
from review_agent.python.flow.values import NOTHING, Value
from review_agent.python.syntax.labels import words
from review_agent.python.syntax.module import Function, Module
from review_agent.rule.base import Rule

Op = TypeVar("Op", bound=Operation)
F = TypeVar("F", bound=Fact)
_MOST_CALLERS = 4


class EventIndex:
    """The events of one unit, sorted once for all rules."""

    def __init__(self, events: Sequence[Event[Operation]]) -> None:
        self.all = events
        self.types = {type(event.operation) for event in events}
        self.sink_kinds = {event.operation.kind for event in events if isinstance(event.operation, Sink)}


class Pass:
    """One rule's view of one function, class body or module body, on one side of the change."""

    def __init__(self, rule: Rule, engine: Engine, events: EventIndex) -> None:
        self._rule = rule
        self._engine = engine
        self._events = events
        self.detections: list[Detection] = []
        self.postponed: list[tuple[Hashable, Callable[[Pass], None]]] = []

    def unless_on_both_sides(self, key: Hashable, search: Callable[[Pass], None]) -> None:
        """Put off a costly search. It is dropped if this function has the same `key` at base and at head."""
        self.postponed.append((key, search))

    def events(self, *types: type[Op]) -> list[Event[Op]]:
        """The events of these operations, its callees' too, in the order in which they happen."""
        if self._events.types.isdisjoint(types):
            return []
        return [cast("Event[Op]", event) for event in self._events.all if type(event.operation) in types]

    def sinks(self, *kinds: str) -> list[Event[Sink]]:
        """The calls that a library table gives one of these kinds, such as `sql`."""
        if self._events.sink_kinds.isdisjoint(kinds):
            return []
        return [event for event in self.events(Sink) if event.operation.kind in kinds]

    def extent_of(self, value: Value, place: Place) -> Extent:
        """How long the collection is that an expression has as its value."""
        return self.fact(Extents).of(value, place)

    def effects_of(self, loop: Loop) -> PassEffects:
        """What one pass of a loop does."""
        return self.fact(Effects).of(loop, self._events.all)

    def library_name(self, place: Place, node: ast.expr) -> str:
        """`requests.Session` for that name near this place, however it was imported. Empty if it is no library's."""
        symbol = self._engine.project.resolve(place.module, node, place.function)
        return self._engine.knowledge.canonical(symbol) if isinstance(symbol, str) else ""

    def imports(self, module: Module, library: str) -> bool:
        return library in self._engine.project.libraries_of(module)

    def destinations(self, *kinds: str, of: Place | None = None) -> list[Event[Destination]]:
        """The calls of these kinds in this function. With `of`, those given what a marked call there has made."""
        events = [event for event in self.events(Destination) if event.operation.kind in kinds]
        return [event for event in events if of is None or event.value.is_made_at(of)]

    def names_for(self, made: Place) -> list[list[str]]:
        """The words of each name that the result of a marked call is given."""
        return [words(event.operation.label) for event in self.events(Bind) if event.value.is_made_at(made)]

    def of(self, function: Function) -> Pass:
        """The view of another function, to ask it about its events."""
        while function.parent:
            function = function.parent
        return Pass(self._rule, self._engine, EventIndex(self._engine.analyse(function).events))

    def result_of(self, function: Function) -> Value:
        """Whatever an outermost function may return."""
        return NOTHING if function.parent else self._engine.analyse(function).summary.result

    def callers(self, function: Function | None) -> list[Pass]:
        """The views of the first few functions that call this one. Each is interpreted, so ask late."""
        references = self._engine.project.index.callers(function).references if function else ()
        found = dict.fromkeys(it.function for it in references if it.call and it.function is not function)
        return [self.of(caller) for caller in list(found)[:_MOST_CALLERS] if caller]

    def fact(self, kind: type[F]) -> F:
        return self._engine.fact(kind)

    def report(
        self,
        at: Event[Operation] | Site,
        message: str,
        *,
        severity: Severity | None = None,
        assumption: str = "",
        doubt: str = "",
        trace: Sequence[TraceStep] = (),
        source: Site | None = None,
        standing: Standing = Standing.DEFECT,
        advice: str = "",
        cwe: tuple[int, ...] = (),
        mend: Mend | None = None,
        cause: Site | None = None,
        habit: str = "",
    ) -> None:
        """The keywords are the fields of `Detection`. Give a `doubt` for whatever you would otherwise drop."""
        if not isinstance(at, Site):
            if isinstance(at.operation, Sink):
                advice, doubt = advice or at.operation.advice, doubt or at.operation.doubt
            at = at.place.site()
        self.detections.append(
            Detection(
                self._rule.id,
                severity or self._rule.severity,
                at,
                message,
                advice,
                cwe,
                without_repeats(trace),
                source,
                standing,
                mend=mend,
                cause=cause,
                assumption=assumption,
                doubt=doubt,
                habit=habit,
            )
        )


def without_repeats(steps: Sequence[TraceStep]) -> tuple[TraceStep, ...]:
    """Of several steps in a row on one line, the first. The sink always stays."""
    kept = list(steps[:1])
    for step in steps[1:-1]:
        if (step.path, step.line) not in ((kept[-1].path, kept[-1].line), (steps[-1].path, steps[-1].line)):
            kept.append(step)
    return (*kept, *steps[1:][-1:])

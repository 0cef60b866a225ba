"""The interpreter's entry points for one side of a change."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Literal, TypeVar, cast

from review_agent.core.records import record
from review_agent.python.flow import calls, conditions, expressions, loops, patterns  # noqa: F401 (they register themselves)
from review_agent.python.flow.budget import ROOT_BUDGET
from review_agent.python.flow.definitions import FIELD_BUDGET, annotated, callable_default
from review_agent.python.flow.events import Event
from review_agent.python.flow.fact import Fact
from review_agent.python.flow.frame import Frame, State, join_states
from review_agent.python.flow.handlers import Serving, entry_parameters, handler_of, may_be_a_page, returns_html
from review_agent.python.flow.knowledge import Knowledge
from review_agent.python.flow.library import Sink
from review_agent.python.flow.operations import Define, Operation
from review_agent.python.flow.pages import as_served
from review_agent.python.flow.statements import run_block, run_body
from review_agent.python.flow.summaries import Summary, summarise
from review_agent.python.flow.values import NOTHING, Routine, Value, refined
from review_agent.python.flow.wrappers import wrappers_of
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module

F = TypeVar("F", bound=Fact)
Depth = Literal["project", "file", "function"]
Unit = Function | Class | Module
"""What is analysed on its own: an outermost function, a class body or a module body."""

_RETURNED_PAGE = Sink("html", "", detail="returned")


@record
class Analysis:
    unit: Unit
    events: Sequence[Event[Operation]]
    summary: Summary
    reads: frozenset[str]


class Engine:
    def __init__(
        self, project: Project, knowledge: Knowledge, depth: Depth = "project", serving: type[Serving] = Serving
    ) -> None:
        self.project = project
        self.knowledge = knowledge
        self.depth = depth
        self.complete: dict[Hashable, tuple[int, int]] = {}
        """For each shape of call, the budget that its summary needs and the one that it was made with."""
        self._facts: dict[type[Fact], Fact] = {}
        self.serving = serving(self)

    def fact(self, kind: type[F]) -> F:
        if kind not in self._facts:
            self._facts[kind] = kind(self)
        return cast(F, self._facts[kind])

    def is_read_whole(self, class_: Class) -> bool:
        """Whether a library model reads all of a class's members when it is called, as of a serializer."""
        bases = map(self.knowledge.canonical, self.project.outside_bases(class_))
        return any(base in self.knowledge.read_whole for base in bases)

    def run(self, routine: Routine, budget: int, parameters: Mapping[str, Value], counts_costs: bool) -> Summary:
        """Interpret a callee. A parameter whose type the caller does not know gets its annotation's."""
        frame = Frame(self, routine.module, routine.function, budget)
        frame.counts_costs = counts_costs
        frame.state.variables.update(parameters)
        arguments = routine.node.args
        for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
            value = parameters[argument.arg]
            if argument.annotation and value.type is None and not value.is_constant:
                frame.state.variables[argument.arg] = annotated(frame, argument.annotation, value)
        run_body(frame, routine.node)
        return summarise(frame, routine)

    def stores(self, method: Function) -> Mapping[str, Value]:
        """What a method leaves in the attributes of `self`."""

        def run() -> dict[str, Value]:
            frame = Frame(self, method.module, method, FIELD_BUDGET if self.depth == "project" else 0)
            frame.state.variables.update(entry_parameters(frame, method))
            receiver = next(iter(frame.state.variables), "")
            for name, node in method.defaults.items():
                if (default := callable_default(frame, method.module, node)) and not frame.state.variables[name].type:
                    frame.state.variables[name] = default
            run_body(frame, method.node)
            end = join_states(*(state for _, state, _ in frame.exits))
            value = end and end.variables.get(receiver)
            items = refined(value, end.known).items if end and value else None
            return {str(key)[1:]: item for key, item in (items or {}).items()}

        return self.project.memo(("stores", method), run, {})

    def analyse(self, unit: Unit) -> Analysis:
        def run() -> Analysis:
            if (unit if isinstance(unit, Module) else unit.module).is_template:
                return self._template(unit)
            if isinstance(unit, Function):
                return self._function(unit, {})
            frame = Frame(self, unit if isinstance(unit, Module) else unit.module, None, ROOT_BUDGET, is_root=True)
            if isinstance(unit, Class):
                frame.owner = unit
                self._define(frame, unit)
            body = unit.tree.body if isinstance(unit, Module) else unit.node.body
            run_block(frame, [statement for statement in body if not isinstance(statement, FunctionNode)])
            return Analysis(unit, frame.events, Summary(), frozenset())

        return self.project.memo(("unit", unit), run)

    def _template(self, unit: Unit) -> Analysis:
        from review_agent.python.flow.templates.rendering import run_alone

        events = run_alone(Frame(self, unit.module, unit, ROOT_BUDGET)) if isinstance(unit, Function) else []
        return Analysis(unit, events, Summary(), frozenset())

    def _function(self, function: Function, captured: Mapping[str, Value], is_wrapper: bool = False) -> Analysis:
        frame = Frame(self, function.module, function, ROOT_BUDGET, is_root=True)
        parameters = entry_parameters(frame, function)
        frame.state.variables.update({**captured, **parameters})
        self._define(frame, function)
        run_body(frame, function.node, self._on_return(frame, function))
        summary = summarise(frame, Routine.of(function), is_root=True)
        events = frame.events + ([] if is_wrapper else self._through_decorators(function, parameters))
        inner = [other for other in function.module.functions if other.parent is function]
        if inner:
            end = join_states(frame.state, *(state for _, state, _ in frame.exits)) or State({})
            visible = {name: refined(value, end.known) for name, value in end.variables.items()}
            for other in inner:
                events += self._function(other, visible).events
        return Analysis(function, events, summary, frozenset(frame.reads))

    def _define(self, frame: Frame, definition: Function | Class) -> None:
        handler = handler_of(frame, definition) if isinstance(definition, Function) else None
        frame.emit(Define(handler), definition.node, NOTHING)
        for model in self.knowledge.definition_models:
            model(frame, definition)

    def _on_return(self, frame: Frame, function: Function) -> Callable[[Value, ast.stmt], None] | None:
        if function.owner and (sinks := self.knowledge.sinks.get(f"return.{function.name}")):
            return lambda value, statement: frame.emit(sinks[0], statement, value)
        if not returns_html(frame, function):
            return None

        def respond(value: Value, statement: ast.stmt) -> None:
            body, *rest = value.contents() if value.type == "tuple" and value.items else [value]
            headers = (rest[-1].items or {}) if rest else {}
            if any(str(name).lower() == "content-type" and not may_be_a_page(it) for name, it in headers.items()):
                return
            if body.type in ("str", "bytes") or (body.type is None and not body.items):
                frame.emit(_RETURNED_PAGE, statement, as_served(frame, body))

        return respond

    def _through_decorators(self, function: Function, parameters: Mapping[str, Value]) -> list[Event[Operation]]:
        """The events of a function as called by a decorator of the project that hands it remote input."""
        events: list[Event[Operation]] = []
        frame = Frame(self, function.module, None, 0)
        for wrapper in wrappers_of(frame, function, calls.call_value) if len(parameters) > bool(function.owner) else ():
            assert isinstance(wrapper.type, Routine) and wrapper.type.function
            inner = wrapper.type.function
            captured = {str(name): value for name, value in (wrapper.items or {}).items()}
            events += [
                event
                for event in self._function(inner, captured, is_wrapper=True).events
                if event.chain and event.value.is_remote
            ]
        return events

"""The state of one function while it is being interpreted."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeVar

from review_agent.core.records import mutable
from review_agent.python.flow.aliases import Aliases, on_either_path
from review_agent.python.flow.events import Call, Condition, Enclosing, Event, Loop
from review_agent.python.flow.flags import outcomes_of, settled_truth
from review_agent.python.flow.operations import Concerns, Operation
from review_agent.python.flow.origins import Known, Located, Place, Source, both, either, origin_at
from review_agent.python.flow.values import Value, join, refined
from review_agent.python.syntax.module import Class, Function, Module

if TYPE_CHECKING:
    from review_agent.python.flow.engine import Engine

Evaluator = TypeVar("Evaluator", bound=Callable[..., Value])
_EVALUATORS: dict[type[ast.AST], Callable[[Frame, Any], Value]] = {}


def evaluates(*node_types: type[ast.expr]) -> Callable[[Evaluator], Evaluator]:
    def register(evaluator: Evaluator) -> Evaluator:
        _EVALUATORS.update(dict.fromkeys(node_types, evaluator))
        return evaluator

    return register


class Paid(IntEnum):
    """When the costs of the code that is being interpreted arise."""

    HERE = 0
    ON_A_MISS = 1
    """Only when a cache lacks a key."""
    ELSEWHERE = 2
    """Once for an object, or by a caller that passes the result."""


@mutable
class Settled:
    """What the guards under a condition have shown. It holds again under that condition, on the same values."""

    condition: str
    read: dict[str, Value | None]
    known: Known


@mutable
class State:
    """What holds at one point of a function."""

    variables: dict[str, Value]
    known: Known = field(default_factory=dict)
    settled: tuple[Settled, ...] = ()
    aliases: Aliases = ()

    def copy(self, learnt: Known | None = None) -> State:
        return State(self.variables.copy(), both(self.known, learnt or {}), self.settled, self.aliases)


def join_states(*states: State | None) -> State | None:
    """What holds where paths meet. None stands for a path that does not get here."""
    result = None
    for state in states:
        if state is not None:
            result = state if result is None else _join_two(result, state)
    return result


def _join_two(first: State, second: State) -> State:
    variables = first.variables.copy()
    for name, theirs in second.variables.items():
        ours = variables.get(name)
        if ours is None:
            variables[name] = refined(theirs, second.known)
        elif ours is not theirs:
            joined = join(refined(ours, first.known), refined(theirs, second.known))
            if first.known is not second.known and settled_truth(ours) is not settled_truth(theirs):
                joined = joined._replace(outcomes=outcomes_of([(ours, first.known), (theirs, second.known)]))
            variables[name] = joined
    for name in first.variables.keys() - second.variables.keys():
        variables[name] = refined(variables[name], first.known)
    settled = first.settled and tuple(it for it in first.settled if any(it is other for other in second.settled))
    return State(variables, either(first.known, second.known), settled, on_either_path(first.aliases, second.aliases))


class Frame:
    def __init__(
        self, engine: Engine, module: Module, function: Function | None, budget: int, *, is_root: bool = False
    ) -> None:
        self.engine = engine
        self.project = engine.project
        self.knowledge = engine.knowledge
        self.module = module
        self.function = function
        self.owner: Class | None = function.owner if function else None
        self.budget = budget
        """How much further calls may be followed."""
        self.needs = 0
        """The least budget with which nothing here would have been cut short."""
        self.is_root = is_root
        self.state = State({})
        self.events: list[Event[Operation]] = []
        self.exits: list[tuple[Value, State, ast.stmt | None]] = []
        self.yields: list[Value] = []
        self.loops: tuple[Loop, ...] = ()
        self.conditions: tuple[Condition, ...] = ()
        self.loop_depth = 0
        self.passes = 0
        self.breaks: list[State] = []
        self.continues: list[State] = []
        self.closures: set[ast.AST] = set()
        """The functions defined here, which see this frame's variables as they are when called."""
        self.mutated: set[str] = set()
        self.rebound: set[str] = set()
        self.vetted: Known = {}
        """Checks that count on every path out of the function, once it has made them at all."""
        self.awaited: ast.AST | None = None
        self.tested: ast.AST | None = None
        self.callee: ast.AST | None = None
        self.callee_owner: ast.AST | None = None
        """`a.b.c` and `a.b` while the callee of `a.b.c()` is being evaluated."""
        self.statement_call: ast.AST | None = None
        """The call that stands as a statement, whose result is not used."""
        self.handed_out: tuple[ast.Call, ast.expr] | None = None
        """A call that returned part of one of its arguments, and that part as this function would spell it."""
        self.is_free = False
        """Whether costs here are not paid where they stand, as in a lambda."""
        self.paid = Paid.HERE
        """What the caches around this point leave of its costs."""
        self.counts_costs = False
        """Whether a caller is in a loop or a coroutine, so that costs are worth following deeper."""
        self.is_repeating = False
        """Whether this has been evaluated before, so that what it changes is changed already."""
        self.is_stopped = False
        """Whether the call just made never returns."""
        self.reads: set[str] = set()
        """The attributes that a root reads from its parameters, whose meaning depends on who calls it."""

    def eval(self, node: ast.expr) -> Value:
        evaluator = _EVALUATORS.get(type(node))
        return evaluator(self, node) if evaluator else self.unknown(node)

    def quietly(self, node: ast.expr) -> Value:
        """Evaluate again what has been evaluated already, without repeating its events."""
        count, was_repeating, self.is_repeating = len(self.events), self.is_repeating, True
        value = self.eval(node)
        del self.events[count:]
        self.is_repeating = was_repeating
        return value

    def place(self, node: Located) -> Place:
        return Place(self.module, node)

    def unknown(self, node: Located, label: str = "value", source: Source = Source.UNKNOWN) -> Value:
        """Data whose content is not known, such as a call's result."""
        return Value((origin_at(Place(self.module, node), source, label),))

    def spend(self, needed: int) -> None:
        self.needs = max(self.needs, needed)

    def learn(self, learnt: Known) -> None:
        self.state.known = both(self.state.known, learnt)

    def note_read(self, holder: Value, name: str) -> None:
        if self.is_root and any(origin.source is Source.PARAMETER for origin in holder.origins):
            self.reads.add(name)

    def imports(self, *libraries: str) -> bool:
        return not self.project.libraries_of(self.module).isdisjoint(libraries)

    def emit(self, operation: Operation, node: Located, value: Value, call: Call | None = None) -> None:
        if self.is_root or operation.concerns is not Concerns.NO_CALLER:
            self.record(Event(operation, Place(self.module, node), value, self.function, call))

    def withdraw(self, node: ast.AST, operation: Operation) -> None:
        """Take back an event that what follows has made harmless."""
        self.events[:] = [it for it in self.events if it.place.node is not node or it.operation is not operation]

    def record(self, event: Event[Operation]) -> None:
        """Keep an event of this function or of a callee, with what this function adds to it."""
        if event.is_cost and (self.is_free or self.paid > (Paid.ON_A_MISS if event.stalls_on_a_miss else Paid.HERE)):
            return
        loops = event.loops
        if self.loops:
            loops = (*(Enclosing(loop, event.entry) for loop in self.loops), *loops)
        coroutine = event.coroutine
        if coroutine is None and self.function and isinstance(self.function.node, ast.AsyncFunctionDef):
            coroutine = self.function
        value = refined(event.value, both(self.state.known, self.vetted))
        conditions = self.conditions + event.conditions
        self.events.append(event._replace(value=value, loops=loops, coroutine=coroutine, conditions=conditions))

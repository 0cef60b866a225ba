"""What the interpreter tells the rules."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from review_agent.core.records import mutable
from review_agent.python.flow.operations import Concerns, Operation
from review_agent.python.flow.origins import Hop, Key, Origins, Place
from review_agent.python.flow.values import NO_CONSTANT, NOTHING, Size, Value, origins_of
from review_agent.python.syntax.labels import words
from review_agent.python.syntax.loop_syntax import LoopSyntax
from review_agent.python.syntax.module import Function

Op = TypeVar("Op", bound=Operation, covariant=True)


@mutable
class Call:
    node: ast.Call
    name: str
    """The callee's qualified name if it is from a library, such as `requests.Session.get`."""
    method: str
    """The last part of the callee as it is spelt."""
    receiver: Value | None
    arguments: Sequence[Value]
    keywords: Mapping[str, Value]
    more_arguments: Value | None = None
    """What `*arguments` of unknown length may hold."""
    more_keywords: Value | None = None
    awaited: bool = False
    is_super: bool = False

    def argument(self, position: int | None, *keywords: str) -> Value | None:
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        return next((self.keywords[keyword] for keyword in keywords if keyword in self.keywords), None)

    def constant(self, position: int | None, *keywords: str, default: object = NO_CONSTANT) -> Any:
        """An argument's constant value. `default` if it is surely left out, `NO_CONSTANT` if it is not known."""
        if found := self.argument(position, *keywords):
            return found.constant
        return NO_CONSTANT if self.more_keywords else default

    def omits(self, position: int | None, *keywords: str) -> bool:
        hidden = self.more_keywords or (self.more_arguments and position is not None)
        return not hidden and self.argument(position, *keywords) is None

    @property
    def first(self) -> Value:
        return self.arguments[0] if self.arguments else self.more_arguments or NOTHING

    def inputs(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values(), *filter(None, (self.more_arguments, self.more_keywords))]

    def origins(self) -> Origins:
        return origins_of([*self.inputs(), self.receiver or NOTHING])


@mutable
class Loop:
    place: Place
    """The iterable, or the test of a `while`."""
    node: ast.AST
    over: Value | None
    """None for a `while`."""
    element: Value
    marker: Key | None
    """The key of the origin that its elements carry."""

    @cached_property
    def syntax(self) -> LoopSyntax:
        return LoopSyntax(self.node)

    @property
    def is_bounded(self) -> bool:
        return self.over is not None and self.over.size <= Size.FEW

    @property
    def is_counting(self) -> bool:
        """Whether it runs over a `range`."""
        return self.over is not None and self.over.type == "iterator" and self.element.type == "number"

    def varies(self, value: Value) -> bool:
        return any(origin.key == self.marker for origin in value.all_origins())


class Enclosing(NamedTuple):
    loop: Loop
    at: Place
    """The operation or call, in the loop's own function, that leads to the event."""


class Condition(NamedTuple):
    """A test that must have had this outcome: that of an enclosing `if`, or of an earlier one that leaves."""

    place: Place
    value: Value
    """As the function in which the test stands sees it."""
    outcome: bool

    def shows_a_difference(self, comparison: Place) -> bool:
        """Whether it is true only if the two sides of this `==` or `!=` differ, as `if new and new != old` is."""
        test, node = self.place.node, comparison.node
        is_joined = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == self.outcome
        is_part = test is node or (is_joined and node in getattr(test, "values", ()))
        return is_part and isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.NotEq) == self.outcome


class Event(NamedTuple, Generic[Op]):
    """An operation, and where and when it happens."""

    operation: Op
    place: Place
    value: Value
    """What the operation acts on, in terms of the function being analysed."""
    function: Function | None
    """Where the operation stands."""
    call: Call | None = None
    """The call as its own function sees it. Its constants hold; its origins are not carried to callers."""
    chain: tuple[Hop, ...] = ()
    """The calls from the function being analysed down to the operation."""
    loops: tuple[Enclosing, ...] = ()
    """Outermost first. A loop that is left straight after the operation is not among them."""
    coroutine: Function | None = None
    """The coroutine that runs the operation, itself or through plain calls."""
    conditions: tuple[Condition, ...] = ()
    """Outermost first, the callers' too."""

    @property
    def is_cost(self) -> bool:
        return self.operation.concerns is Concerns.EVERY_CALLER

    @property
    def stalls_on_a_miss(self) -> bool:
        """A cache saves a query or a file read, but one longer wait still stalls an event loop."""
        return self.operation.effect in ("http", "process", "sleep") and self.operation.family[0] == "blocking"

    @property
    def function_words(self) -> set[str]:
        return set(words(self.function.name)) if self.function else set()

    @property
    def entry(self) -> Place:
        """Where the function being analysed sets the event off."""
        return self.chain[0].place if self.chain else self.place

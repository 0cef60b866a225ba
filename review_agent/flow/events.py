"""What the interpreter tells the rules."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from review_agent.flow.origins import LOOP, Hop, Origins, Place
from review_agent.flow.values import NO_CONSTANT, NOTHING, Size, Value, origins_of
from review_agent.model.records import mutable
from review_agent.semantic.module import Function

if TYPE_CHECKING:
    from review_agent.flow.library import Sink

COSTS = frozenset({"query", "write", "commit", "blocking", "fetch", "match"})
"""Events that matter to every caller, whatever it passes."""
LOCAL = frozenset(
    {
        "compare",
        "bind",
        "store",
        "define",
        "guard",
        "rebuild",
        "waste",
        "whole-table",
        "concatenate",
        "timeout",
    }
)
"""Events that matter only in the function where they happen."""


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
    name: str
    """The name of the origin that its elements carry."""

    @property
    def is_bounded(self) -> bool:
        return self.over is not None and self.over.size <= Size.FEW

    def varies(self, value: Value) -> bool:
        return any(origin.kind == LOOP and origin.name == self.name for origin in value.all_origins())


class Enclosing(NamedTuple):
    loop: Loop
    at: Place
    """The operation or call, in the loop's own function, that leads to the event."""


class Event(NamedTuple):
    kind: str
    place: Place
    value: Value
    """What the operation acts on, in terms of the function being analysed."""
    function: Function | None
    """Where the operation stands."""
    call: Call | None = None
    """The call as its own function sees it. Its constants hold; its origins are not carried to callers."""
    sink: Sink | None = None
    detail: Any = None
    chain: tuple[Hop, ...] = ()
    """The calls from the function being analysed down to the operation."""
    loops: tuple[Enclosing, ...] = ()
    """Outermost first. A loop that is left straight after the operation is not among them."""
    coroutine: Function | None = None
    """The coroutine that runs the operation, itself or through plain calls."""

    @property
    def entry(self) -> Place:
        """Where the function being analysed sets the event off."""
        return self.chain[0].place if self.chain else self.place

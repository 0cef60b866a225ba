"""What can happen in an event. Library tables add a `Sink`, and operations of their own such as a query."""

from __future__ import annotations

import ast
from enum import Enum
from typing import TYPE_CHECKING, Literal

from review_agent.core.records import record
from review_agent.python.flow.values import Value
from review_agent.python.syntax.module import Class, Function

if TYPE_CHECKING:
    from review_agent.python.flow.library import Handler


Effect = Literal[
    "query", "write", "staging", "commit", "http", "network", "storage", "file", "process", "sleep", "prompt", "key"
]
"""`staging` hands a row to a session, which writes it later. `storage` moves a whole file, maybe to another host.
`key` hashes a password or makes a key pair, which is slow by design.
"""


class Concerns(Enum):
    """Which functions, besides the one in which it happens, are told of an operation."""

    NO_CALLER = "no caller"
    ITS_SUPPLIERS = "callers that supply its value"
    EVERY_CALLER = "every caller, since it is a cost"


class Operation:
    """A subclass is a frozen record. Rules ask for events by this type: `run.events(Store)`."""

    __slots__ = ()

    @property
    def concerns(self) -> Concerns:
        return Concerns.ITS_SUPPLIERS

    @property
    def family(self) -> tuple[str, ...]:
        """Operations of one family are the same to a caller, however they differ in detail."""
        return (type(self).__name__,)

    @property
    def effect(self) -> Effect | None:
        """What it does outside the process."""
        return None


class LocalOperation(Operation):
    __slots__ = ()

    @property
    def concerns(self) -> Concerns:
        return Concerns.NO_CALLER


class Cost(Operation):
    __slots__ = ()

    @property
    def concerns(self) -> Concerns:
        return Concerns.EVERY_CALLER


@record
class Define(LocalOperation):
    """A function or class is analysed."""

    handler: Handler | None
    """Set if it serves requests."""


@record
class Invoke(LocalOperation):
    """A function of the project is called. The items of the event's value are its parameters."""

    callee: Function | None


@record
class Construct(Operation):
    """A project's class without `__init__` is given a password."""

    class_: Class


@record
class Spread(LocalOperation):
    """A project's class is made from remote keywords, as in `Ticket(**data)`. The event's value is the data."""

    class_: Class


@record
class Comparison(LocalOperation):
    """Two values are compared. They are the contents of the event's value."""

    sides: tuple[ast.expr, ast.expr]
    is_equality: bool
    """`==` or `!=`."""
    is_search: bool
    """`in` or `not in`, where it compares with one member after another."""


@record
class ItemComparison(Cost):
    """A helper that is called from a loop compares the items of its argument, which is the third content."""


@record
class Walk(Cost):
    """A total, a set or the like is made from a whole collection, and then only consulted.

    The contents of the event's value are the collection, and all that the expression reads.
    """

    collection: ast.expr


@record
class Store(LocalOperation):
    """An attribute, an item or a global is assigned."""

    target: ast.expr


@record
class Bind(LocalOperation):
    """A marked value, such as a random number, gets a name."""

    label: str


@record
class Scan(Operation):
    """A list is searched from its start."""

    variable: str
    """The list as it is spelt, such as `self.seen`. Empty if it has no name."""


@record
class Shift(Operation):
    """A list is changed at its front."""

    variable: str


@record
class Sort(Operation):
    variable: str


@record
class Lookup(Operation):
    """A set or a dictionary is searched in a loop."""


@record
class Rebuild(LocalOperation):
    """`+` runs in a loop, or `sum` adds lists."""

    added: Value | None = None

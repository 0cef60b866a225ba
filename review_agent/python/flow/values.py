"""The abstract values that the interpreter computes with. A value is never changed once made."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from review_agent.core.records import record
from review_agent.python.flow import facts
from review_agent.python.flow.origins import (
    Known,
    Origin,
    Origins,
    Place,
    Source,
    about,
    either,
    knowing,
    merge,
    refine,
)
from review_agent.python.index.project import Package
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module
from review_agent.python.syntax.scope import Import

if TYPE_CHECKING:
    from review_agent.python.flow.events import Call, Event
    from review_agent.python.flow.frame import Frame

NO_CONSTANT: Any = type("NoConstant", (), {"__repr__": lambda self: "?"})()
HOLE = "\0"
"""Stands for the unknown parts of a string's text."""
SET_BITS = ".(bits)"
"""The item under which a number that is no constant holds the bits that are surely set, as in `mode | 0o666`."""
COLLECTIONS = frozenset({"list", "tuple", "set", "dict", "deque", "iterator"})
MOST_RIVALS = 40
_INDIRECT = frozenset({facts.INDIRECT})
_DEEPEST_CONTENTS = 3
_WIDEST_CONTENTS = (0, 6, 20)
"""The most items kept apart, by how many levels may still follow."""


class Size(IntEnum):
    EXACT = 0
    """`items` holds everything."""
    FEW = 1
    """Bounded by the program's text."""
    CHILDREN = 2
    """One row's related rows."""
    CAPPED = 3
    """Cut to a fixed length, as a batch or a page is."""
    UNKNOWN = 4
    GROWS = 5
    """Seen to grow with a loop or with the input."""


@record
class Instance:
    class_: Class
    state: Hashable = None
    """A library model's own record, such as which relations of a row are loaded."""
    is_exact: bool = False
    """Whether it was seen to be made from this very class, and so is of no subclass."""


@record
class Routine:
    """A function or lambda. Its bound `self` and captured variables are the value's items."""

    module: Module
    node: FunctionNode | ast.Lambda
    function: Function | None
    """For a lambda, the function around it."""
    is_unwrapped: bool = False
    """Whether this is the function as its decorator holds it."""

    @property
    def name(self) -> str:
        return "lambda" if isinstance(self.node, ast.Lambda) else self.node.name

    @classmethod
    def of(cls, function: Function) -> Routine:
        return cls(function.module, function.node, function)


@record
class Unresolved:
    """An import inside a function, followed only if the name is used."""

    module: Module
    target: Import


class Modelled:
    """A library object whose behaviour takes code to describe, such as a queryset. It must be hashable."""

    __slots__ = ()

    def attribute(self, frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
        return None

    def method(self, frame: Frame, call: Call) -> Value | None:
        return None

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        """`how` is `iterate` (give an element), `subscript` or `slice` (give the result), `list` (give the
        list), `contains` (give the list that is searched, if it is one), `len` or `truth`.
        """
        return None

    @property
    def is_a_selection(self) -> bool:
        """Whether it holds only the rows that some value picks, such as one user's or those with given ids."""
        return False

    def joined(self, other: Modelled) -> Modelled:
        return self


Type = str | Class | Instance | Routine | Package | Unresolved | Modelled | None
"""A string is a built-in type or a qualified name from a library, the same for a class and its instances."""


class Value(NamedTuple):
    origins: Origins = ()
    """For a collection or object, the origins of what `items` and `element` do not describe."""
    type: Type = None
    constant: Any = NO_CONSTANT
    text: str = ""
    """The known parts of a string, with `HOLE` for the others."""
    items: Mapping[Hashable, Value] | None = None
    """Contents by key or index. An attribute's key starts with a dot."""
    element: Value | None = None
    """Any element that is not among the items."""
    size: Size = Size.UNKNOWN
    outcomes: tuple[Known, Known] | None = None
    """What is learnt if the value turns out true, and if it turns out false."""
    rivals: tuple[Type, ...] = ()
    """The other functions or classes that it may be, as after `a if test else b` or a lookup in a table."""
    pending: tuple[Event[Any], ...] = ()
    """What a generator's body waits for. It happens where the generator is iterated, maybe on another thread."""

    @property
    def is_constant(self) -> bool:
        return self.constant is not NO_CONSTANT

    @property
    def string(self) -> str | None:
        return self.constant if isinstance(self.constant, str) else None

    @property
    def name(self) -> str:
        """The built-in type or library name, if it has one."""
        return self.type if isinstance(self.type, str) else ""

    @property
    def is_remote(self) -> bool:
        return _is_remote(self, _DEEPEST_CONTENTS)

    @property
    def bits(self) -> int:
        """Those that are surely set in a number."""
        known = self.items[SET_BITS].constant if self.items and SET_BITS in self.items else self.constant
        return known if isinstance(known, int) else 0

    def marks(self, *labels: str) -> list[Origin]:
        """The calls with one of these marks that went into it."""
        return [it for it in self.all_origins() if it.source is Source.MARK and it.root.label in labels]

    def is_made_at(self, marked_call: Place) -> bool:
        return any(it.source is Source.MARK and it.place == marked_call for it in self.all_origins())

    def data(self) -> list[Origin]:
        """Its origins and those of its contents, without marks and loops."""
        return [origin for origin in self.all_origins() if origin.is_data]

    def contents(self) -> list[Value]:
        return [*(self.items.values() if self.items else ()), *((self.element,) if self.element else ())]

    def all_origins(self, depth: int = _DEEPEST_CONTENTS) -> Origins:
        if (not self.items and self.element is None) or not depth:
            return self.origins
        inside = merge(*(part.all_origins(depth - 1) for part in self.contents()))
        # An object with a tainted attribute is not itself tainted.
        return merge(self.origins, knowing(inside, _INDIRECT) if isinstance(self.type, Instance) else inside)

    def variants(self) -> list[Value]:
        return [self._replace(type=type_, rivals=()) for type_ in (self.type, *self.rivals)]

    def itself(self) -> Value:
        """An object of unknown class, without what has been stored in its attributes."""
        is_object = self.type is None and self.items and all(str(key).startswith(".") for key in self.items)
        return self._replace(items=None) if is_object else self

    def with_origins(self, origins: Origins) -> Value:
        return Value(origins, *self[1:])

    def with_item(self, key: Hashable, item: Value) -> Value:
        return self._replace(items={**(self.items or {}), key: bounded(item)})

    @property
    def is_configured(self) -> bool:
        """An operator may change it, so its constant rules out no branch."""
        return bool(self.origins) and any(origin.source is Source.CONFIGURATION for origin in self.origins)

    def truth(self) -> bool | None:
        if self.is_configured:
            return None
        if self.constant is not NO_CONSTANT:
            return bool(self.constant)
        return True if self.size == Size.EXACT and self.items else None

    def when(self, outcome: bool) -> Known:
        if self.outcomes:
            return self.outcomes[not outcome]
        return {} if outcome or self.text or self.items or self.element else about(self.origins, facts.ABSENT)


NOTHING = Value()
"""A value of which nothing is known, except that it is not from outside."""
NONE = Value(constant=None)


def _is_remote(value: Value, depth: int) -> bool:
    """Whether one of `all_origins` is, without the cost of merging them."""
    for origin in value.origins:
        if origin.is_remote:
            return True
    if (not value.items and value.element is None) or not depth or isinstance(value.type, Instance):
        return False
    return any(_is_remote(part, depth - 1) for part in value.contents())


def constant(value: object) -> Value:
    if isinstance(value, str):
        return Value((), "str", value, value)
    if isinstance(value, bytes):
        return Value((), "bytes", value, value.decode("latin-1"))
    return NONE if value is None else Value((), "number", value)


def sequence(type_: str, parts: Iterable[Value]) -> Value:
    return Value(type=type_, items=dict(enumerate(map(bounded, parts))), size=Size.EXACT)


def origins_of(values: Iterable[Value]) -> Origins:
    groups = [origins for value in values if (origins := value.all_origins())]
    return groups[0] if len(groups) == 1 else merge(*groups)


def bounded(value: Value, depth: int = _DEEPEST_CONTENTS - 1) -> Value:
    """The value with contents below a depth folded into origins, so that nesting cannot grow without end."""
    if not value.items and value.element is None:
        return value
    if depth and value.type == "dict":
        value = narrowed(value, _WIDEST_CONTENTS[depth])
    if not depth or len(value.items or ()) > _WIDEST_CONTENTS[depth]:
        if depth and value.type in COLLECTIONS:
            element = bounded(join_all(value.contents()), depth - 1)._replace(constant=NO_CONSTANT)
            return Value(value.origins, value.type, element=element, size=max(value.size, Size.FEW))
        return Value(value.all_origins(), value.type, size=max(value.size, Size.FEW))
    items = value.items and {key: bounded(item, depth - 1) for key, item in value.items.items()}
    return value._replace(items=items, element=value.element and bounded(value.element, depth - 1))


def narrowed(value: Value, most: int) -> Value:
    """A wide dictionary with only its remote items kept apart, so that they do not taint its other keys."""
    if not value.items or len(value.items) <= most:
        return value
    remote = {key: item for key, item in value.items.items() if item.is_remote}
    if not 0 < len(remote) <= most:
        return value
    others = origins_of(item for key, item in value.items.items() if key not in remote)
    return value._replace(origins=merge(value.origins, others), items=remote, size=max(value.size, Size.FEW))


def refined(value: Value, known: Known) -> Value:
    """The value with what tests have shown written into its origins."""
    if not known:
        return value
    if not value.items and value.element is None:
        origins = refine(value.origins, known)
        return value if origins is value.origins else value.with_origins(origins)
    origins, items = refine(value.origins, known), value.items
    element = value.element and refined(value.element, known)
    # Handing back the very same parts lets `join` pass over them.
    if items and (changed := {key: new for key, item in items.items() if (new := refined(item, known)) is not item}):
        items = {**items, **changed}
    if origins is value.origins and items is value.items and element is value.element:
        return value
    return value._replace(origins=origins, items=items, element=element)


def made_safe(value: Value, learnt: facts.Facts, type_: Type = None) -> Value:
    return Value(knowing(value.all_origins(), learnt), type_)


def join(first: Value, second: Value) -> Value:
    """A value that may be either."""
    if first is second:
        return first
    same = first.constant == second.constant and type(first.constant) is type(second.constant)
    if isinstance(first.constant, str | bytes) and isinstance(second.constant, str | bytes):
        same = first.text == second.text  # A helper such as `force_text` returns the same text as `str` or as `bytes`.
    outcomes = _joined_outcomes(first, second) if first.outcomes or second.outcomes else None
    if first.constant is None or second.constant is None:
        other = second if first.constant is None else first
        return (
            other if same else other._replace(constant=NO_CONSTANT, outcomes=outcomes, size=max(other.size, Size.FEW))
        )
    items, element, size = _joined_contents(first, second)
    # `given or []` says nothing about what is given.
    is_default = any(
        one.type == "list" and one.size == Size.EXACT and not one.items and other[1:] == NOTHING[1:]
        for one, other in ((first, second), (second, first))
    )
    type_ = None if is_default else _joined_type(first.type, second.type)
    is_alike = first.type is second.type and first.rivals is second.rivals
    return Value(
        merge(first.origins, second.origins) if first.origins and second.origins else first.origins or second.origins,
        type_,
        first.constant if same else NO_CONSTANT,
        max(first.text, second.text, key=len),
        items,
        element,
        size,
        outcomes,
        first.rivals if is_alike else _rivals(type_, (first.type, second.type, *first.rivals, *second.rivals)),
    )


def join_all(values: Iterable[Value]) -> Value:
    result = None
    for value in values:
        result = value if result is None else join(result, value)
    return result or NOTHING


def _joined_outcomes(first: Value, second: Value) -> tuple[Known, Known]:
    def learnt(outcome: bool) -> Known:
        if first.truth() is (not outcome):
            return second.when(outcome)
        if second.truth() is (not outcome):
            return first.when(outcome)
        return either(first.when(outcome), second.when(outcome))

    return learnt(True), learnt(False)


def _joined_type(first: Type, second: Type) -> Type:
    if first is None or second is None or first == second:
        return first or second
    if isinstance(first, Modelled):
        return first.joined(second) if isinstance(second, Modelled) else first
    if first in COLLECTIONS and second in COLLECTIONS:
        return None
    return second if isinstance(second, Modelled) else first


def _rivals(chosen: Type, types: Iterable[Type]) -> tuple[Type, ...]:
    """The types on which a call would run other code than on the chosen one."""
    if isinstance(chosen, Modelled):
        return ()
    by_code = {
        (Instance, type_.class_) if isinstance(type_, Instance) else type_: type_
        for type_ in (*types, chosen)
        if isinstance(type_, Instance | Routine | Class | Package) or (isinstance(type_, str) and "." in type_)
    }
    return tuple([type_ for type_ in by_code.values() if type_ is not chosen][:MOST_RIVALS])


def _joined_contents(first: Value, second: Value) -> tuple[Mapping[Hashable, Value] | None, Value | None, Size]:
    size = max(first.size, second.size)
    if Size.CHILDREN in (first.size, second.size) and None in (first.type, second.type) and size == Size.UNKNOWN:
        size = Size.CHILDREN  # `getattr(order, "kept_lines", order.lines.all())` gives the same rows either way.
    elements = [value.element for value in (first, second) if value.element]
    if not first.items and not second.items:
        return None, join_all(elements) if elements else None, size
    ours, theirs = first.items or {}, second.items or {}
    if ours.keys() != theirs.keys():
        size = max(size, Size.FEW)
    items = {**theirs, **{key: join(item, theirs[key]) if key in theirs else item for key, item in ours.items()}}
    for key in ours.keys() ^ theirs.keys():
        # The other side may hold anything under this key.
        other = second if key in ours else first
        items[key] = join(items[key], other.element or Value(other.origins, items[key].type))
    return items, join_all(elements) if elements else None, size

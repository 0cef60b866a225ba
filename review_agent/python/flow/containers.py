"""Reading from collections, and looping over them."""

from __future__ import annotations

import ast

from review_agent.python.flow import facts
from review_agent.python.flow.events import Loop
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.origins import (
    ELEMENT,
    REMOTE,
    Field,
    Origin,
    Origins,
    Root,
    Source,
    derive,
    knowing,
    merge,
    named_origin,
)
from review_agent.python.flow.principal import from_session
from review_agent.python.flow.values import (
    COLLECTIONS,
    NO_CONSTANT,
    NOTHING,
    Instance,
    Modelled,
    Size,
    Value,
    bounded,
    constant,
    join,
    join_all,
)
from review_agent.python.syntax.module import Class
from review_agent.python.syntax.scope import last_name

_LOOKED_UP = facts.HARMLESS
_LONGEST_CAP = 1000


def part_of(frame: Frame, origins: Origins, part: str, node: ast.expr) -> Origins:
    """Like `derive`, and a remote origin's place grows to the whole read: `request.args["id"]`."""
    origins = derive(origins, Field(part))
    if len(origins) == 1 and origins[0].source in REMOTE and not origins[0].trail:
        first = origins[0].place.node
        if (first.lineno, first.col_offset) == (node.lineno, node.col_offset):
            return (origins[0]._replace(place=frame.place(node)),)
    return origins


def item_of(frame: Frame, holder: Value, key: Value, node: ast.expr) -> Value:
    if isinstance(holder.type, Modelled):
        return holder.type.used(frame, holder, "subscript", node) or Value(derive(holder.origins, ELEMENT))
    if key.is_constant:
        index = key.constant
        if found := from_session(frame, holder.name, key, node):
            return found
        if holder.items:
            if isinstance(index, int) and index < 0 and holder.size == Size.EXACT and holder.type != "dict":
                index += len(holder.items)
            if index in holder.items:
                return holder.items[index]
        if isinstance(holder.constant, str | bytes) and isinstance(index, int) and abs(index) < len(holder.constant):
            return constant(holder.constant[index])
        rest = Value(part_of(frame, holder.origins, str(index), node))
        if holder.name in frame.knowledge.sources and not holder.origins:
            rest = _remote_part(frame, holder.name, str(index), node)
        elif index in frame.knowledge.request_keys and rest.origins and not rest.is_remote:
            rest = _remote_part(frame, "environ", index, node)
        if holder.type == "list" and holder.size != Size.EXACT and holder.items:
            rest = join_all([rest, *holder.items.values()])
        return _either(holder.element, rest)
    rest = Value(part_of(frame, holder.origins if holder.type != "dict" or not holder.element else (), ELEMENT, node))
    found = _either(join_all(holder.contents()) if holder.contents() else None, rest)
    # The key only chooses among what is there: a lookup in a table of constants is an allow-list.
    is_table = holder.size <= Size.FEW and not holder.all_origins()
    chooser = derive(key.all_origins(), "key", facts.VALIDATED if is_table else _LOOKED_UP)
    if is_table:
        chooser = knowing(key.all_origins(), facts.VALIDATED)
    return found._replace(origins=merge(found.origins, chooser), constant=NO_CONSTANT)


def _remote_part(frame: Frame, holder: str, part: str, node: ast.expr) -> Value:
    is_message = holder in frame.knowledge.messages or f"{holder}.__iter__" in frame.knowledge.messages
    whole = named_origin(frame.place(node), Source.MESSAGE if is_message else Source.REQUEST, holder)
    return Value(derive((whole,), part))


def _either(known: Value | None, rest: Value) -> Value:
    if known is None:
        return rest
    is_described = known.type is not None and known.origins
    return known if is_described or not rest.origins else join(known, rest)


def element_of(frame: Frame, holder: Value, node: ast.expr) -> Value:
    """Any one of the things that iterating gives."""
    for event in holder.pending:
        frame.record(event)
    if isinstance(holder.type, Modelled):
        return holder.type.used(frame, holder, "iterate", node) or Value(derive(holder.origins, ELEMENT))
    if holder.name in frame.knowledge.sources or f"{holder.name}.__iter__" in frame.knowledge.sources:
        return _remote_part(frame, holder.name, ELEMENT, node)
    rest = Value(derive(holder.origins, ELEMENT), "str" if holder.type == "str" else None)
    if holder.type == "dict" or isinstance(holder.type, Instance):
        return rest
    parts = [item for key, item in (holder.items or {}).items() if isinstance(key, int)]
    parts += [holder.element] if holder.element else []
    return _either(join_all(parts) if parts else None, rest)


def with_element(frame: Frame, holder: Value, element: Value) -> Value:
    """A collection after something has been added at no known position."""
    passes = max((loop.over.size if loop.over else Size.UNKNOWN for loop in frame.loops), default=Size.FEW)
    size = Size.GROWS if passes >= Size.UNKNOWN else max(holder.size, passes, Size.FEW)
    element = bounded(element)
    return holder._replace(element=join(holder.element, element) if holder.element else element, size=size)


def size_of(frame: Frame, value: Value, node: ast.expr) -> Size:
    if value.size != Size.UNKNOWN or isinstance(value.type, Modelled):
        return value.size
    if isinstance(value.type, Class):
        return Size.FEW
    is_fixed = last_name(node).isupper() or not any(origin.is_data for origin in value.all_origins())
    return Size.FEW if is_fixed and value.type != "iterator" else Size.UNKNOWN


def slice_length(frame: Frame, node: ast.expr) -> int | None:
    """The most that `[:50]`, `[-50:]` or `[start : start + 50]` can give."""
    bounds = getattr(node, "slice", None)
    if not isinstance(bounds, ast.Slice):
        return None
    lower, upper = bounds.lower, bounds.upper
    if (
        isinstance(upper, ast.BinOp)
        and isinstance(upper.op, ast.Add)
        and lower
        and ast.dump(upper.left) == ast.dump(lower)
    ):
        upper = upper.right
    elif upper is None and isinstance(lower, ast.UnaryOp) and isinstance(lower.op, ast.USub):
        upper = lower.operand
    length = frame.quietly(upper).constant if upper else None
    return length if isinstance(length, int) and length > 0 else None


def cut_to(size: Size, length: object, few: int) -> Size:
    """The size of a collection of which at most `length` elements are taken."""
    if not isinstance(length, int) or length > _LONGEST_CAP:
        return size
    return Size.FEW if length <= few else min(max(size, Size.FEW), Size.CAPPED)


def collected(frame: Frame, source: Value, type_: str, node: ast.expr) -> Value:
    """A new collection with the same elements."""
    if source.size == Size.EXACT and source.type in COLLECTIONS - {"dict"}:
        return source._replace(type=type_)
    element = element_of(frame, source, node)
    is_plain = element.type is None and not element.items and not source.contents()
    size = size_of(frame, source, node)
    if is_plain and not isinstance(source.type, Modelled):
        return Value(source.origins or element.origins, type_, size=size)
    return Value(type=type_, element=bounded(element), size=size)


def enter_loop(frame: Frame, node: ast.AST, iterable: ast.expr, over: Value) -> Loop:
    key = (Root(Source.LOOP, "loop", (id(iterable),)),)
    marker = (Origin(key, frame.place(iterable)),)
    element = _varying(element_of(frame, over, iterable), marker) if over is not NOTHING else Value(marker)
    return Loop(frame.place(iterable), node, over._replace(size=size_of(frame, over, iterable)), element, key)


def _varying(value: Value, marker: Origins) -> Value:
    items = value.items and {key: _varying(item, marker) for key, item in value.items.items()}
    return value._replace(origins=merge(value.origins, marker), items=items)

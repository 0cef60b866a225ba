"""Literals, names, operators, subscripts and comprehensions."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Hashable
from typing import Any

from review_agent.python.flow import facts
from review_agent.python.flow.containers import (
    collected,
    cut_to,
    element_of,
    enter_loop,
    item_of,
    size_of,
    slice_length,
)
from review_agent.python.flow.definitions import global_value, symbol_value
from review_agent.python.flow.frame import Frame, evaluates
from review_agent.python.flow.guards import if_all_listed, intersection, tested
from review_agent.python.flow.operations import Rebuild
from review_agent.python.flow.origins import derive, knowing, merge
from review_agent.python.flow.special_methods import as_text, special_call
from review_agent.python.flow.stores import assign, note_binding
from review_agent.python.flow.strings import concatenate, formatted, percent_format
from review_agent.python.flow.values import (
    COLLECTIONS,
    NO_CONSTANT,
    NOTHING,
    SET_BITS,
    Modelled,
    Routine,
    Size,
    Unresolved,
    Value,
    bounded,
    constant,
    join,
    join_all,
    origins_of,
    refined,
    sequence,
)
from review_agent.python.flow.walks import note_walk
from review_agent.python.syntax.scope import dotted

_MOST_ITEMS = 40
_LARGEST_NUMBER = 2**64
_TEXT = ("str", "bytes")
_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
}
_BOUNDED = frozenset({facts.BOUNDED})
_NOT_AN_OPTION = frozenset({"argument"})


@evaluates(ast.Constant)
def _constant(frame: Frame, node: ast.Constant) -> Value:
    if node.value is ... or (isinstance(node.value, int) and node.value > _LARGEST_NUMBER):
        return NOTHING
    return constant(node.value)


@evaluates(ast.Name)
def _name(frame: Frame, node: ast.Name) -> Value:
    value = frame.state.variables.get(node.id)
    if value is None:
        if frame.function is None and frame.owner and (member := frame.project.own_member(frame.owner, node.id)):
            own = symbol_value(frame, member, node)
            if own is not NOTHING:
                return own
        return global_value(frame, node.id, node)
    if isinstance(value.type, Unresolved):
        return symbol_value(frame, frame.project.imported(value.type.module, value.type.target), node)
    return value


@evaluates(ast.JoinedStr)
def _f_string(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            specification = frame.eval(part.format_spec).text if part.format_spec else ""
            value = as_text(frame, frame.eval(part.value), part.value)
            parts.append(formatted(value, specification))
        else:
            parts.append(frame.eval(part))
    return concatenate(frame, parts, node)


@evaluates(ast.List, ast.Tuple, ast.Set)
def _display(frame: Frame, node: ast.List | ast.Tuple | ast.Set) -> Value:
    type_ = type(node).__name__.lower()
    result = sequence(type_, ())
    parts: list[Value] = []
    for part in node.elts:
        if isinstance(part, ast.Starred):
            spread = collected(frame, frame.eval(part.value), type_, part.value)
            result, parts = appended(appended(result, sequence(type_, parts)), spread), []
        else:
            parts.append(frame.eval(part))
    return appended(result, sequence(type_, parts))


def appended(first: Value, second: Value) -> Value:
    """One sequence followed by another. Positions are kept as far as they are known."""
    size = max(first.size, second.size)
    leading = list((first.items or {}).values())
    rest = second.contents()
    if first.size == Size.EXACT:
        leading += (second.items or {}).values()
        rest = [second.element] if second.element else []
    if len(leading) > _MOST_ITEMS:
        leading, rest, size = [], [*leading, *rest], max(size, Size.FEW)
    rest += [first.element] if first.element else []
    return Value(
        merge(first.origins, second.origins),
        first.type if first.type in COLLECTIONS else second.type,
        items=dict(enumerate(leading)),
        element=join_all(rest) if rest else None,
        size=size,
    )


@evaluates(ast.Dict)
def _dictionary(frame: Frame, node: ast.Dict) -> Value:
    items: dict[Hashable, Value] = {}
    rest, keys, size = [], [], Size.EXACT
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key, value = frame.eval(key_node) if key_node else None, frame.eval(value_node)
        if key is None:
            items.update(value.items or {})
            rest += [value.element or Value(value.origins)] if value.size != Size.EXACT else []
            size = max(size, value.size)
        elif key.is_constant and len(items) < _MOST_ITEMS:
            items[key.constant] = bounded(value)
            note_binding(frame, value_node, key.text, value)
        else:
            rest.append(bounded(value))
            keys.append(key)
            size = max(size, Size.FEW)
    return Value(origins_of(keys), "dict", items=items, element=join_all(rest) if rest else None, size=size)


@evaluates(ast.BinOp)
def _operation(frame: Frame, node: ast.BinOp) -> Value:
    return binary(frame, node, frame.eval(node.left), frame.eval(node.right))


def binary(frame: Frame, node: ast.BinOp | ast.AugAssign, left: Value, right: Value) -> Value:
    op = type(node.op)
    if left.type == "number" == right.type and left.is_constant and right.is_constant:
        return _folded(op, left.constant, right.constant)
    if op is ast.Add:
        if frame.loops:
            frame.emit(Rebuild(right), node, left)
        if isinstance(left.type, Modelled) and type(left.type) is type(right.type):
            return join(left, right)  # Two lists of rows.
        if left.type == "bytearray":
            return concatenate(frame, [left, right], node)._replace(type=left.type)
        if left.type in _TEXT or right.type in _TEXT:
            return concatenate(frame, [left, right], node, "bytes" if "bytes" in (left.type, right.type) else "str")
        if left.type in COLLECTIONS or right.type in COLLECTIONS:
            result = appended(left, right)
            return result._replace(size=Size.GROWS) if _repeats(frame) and _feeds_itself(node) else result
        if left.type != "number" != right.type:
            return concatenate(frame, [left, right], node)._replace(type=None, text="")
    elif op is ast.Mod and (left.type in _TEXT or (left.type is None and right.type != "number")):
        return percent_format(frame, left, right, node)
    elif op is ast.Div and left.type != "number" != right.type:
        return path_joined([left, right], "pathlib.Path" if left.type or right.type else None)
    elif op is ast.Mult and (repeated := next((it for it in (left, right) if it.type in (*_TEXT, *COLLECTIONS)), None)):
        element = join_all(repeated.contents()) if repeated.items else None
        return Value(repeated.origins, repeated.type, text=repeated.text, element=element)
    elif isinstance(left.type, Modelled):
        return left._replace(size=max(left.size, right.size)) if op is ast.BitOr else left
    elif op is ast.BitAnd and "set" in (left.type, right.type) and isinstance(node, ast.BinOp):
        return intersection(frame, left, right, node)
    elif op in (ast.BitOr, ast.BitAnd, ast.Sub) and left.type in COLLECTIONS:
        if_empty = if_all_listed(frame, left, right, node) if isinstance(node, ast.BinOp) and op is ast.Sub else None
        return join(left, right)._replace(type=left.type, outcomes=({}, if_empty) if if_empty else None)
    is_number = "number" in (left.type, right.type)
    result = Value(derive(origins_of([left, right]), "#", facts.HARMLESS), "number" if is_number else None)
    bits = _ARITHMETIC[op](left.bits, right.bits) if op in (ast.BitOr, ast.BitAnd) else 0
    return result.with_item(SET_BITS, constant(bits)) if bits else result


def _repeats(frame: Frame) -> bool:
    return any(not loop.is_bounded for loop in frame.loops)


def _feeds_itself(node: ast.BinOp | ast.AugAssign) -> bool:
    return isinstance(node, ast.AugAssign) or bool(dotted(node.left))


def _folded(op: type[ast.operator], left: Any, right: Any) -> Value:
    try:
        result = _ARITHMETIC[op](left, right)
    except (KeyError, TypeError, ArithmeticError):
        return Value(type="number")
    return constant(result) if abs(result) < _LARGEST_NUMBER else Value(type="number")


def path_joined(parts: list[Value], type_: str | None) -> Value:
    """Unlike adding strings, joining paths lets an absolute part replace all that stands before it."""
    later = [knowing(part.all_origins(), _NOT_AN_OPTION) for part in parts[1:]]
    return Value(
        merge(parts[0].all_origins(), *later), type_, text="/".join(part.text or "\0" for part in parts)[-200:]
    )


@evaluates(ast.Subscript)
def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    holder = frame.eval(node.value)
    if not isinstance(node.slice, ast.Slice):
        key = frame.eval(node.slice)
        found = special_call(frame, node, "__getitem__", holder, key) if key.is_remote else None
        return found or item_of(frame, holder, key, node)
    parts = (node.slice.lower, node.slice.upper, node.slice.step)
    bounds = [frame.eval(part).constant if part else None for part in parts]
    is_fixed = all(bound is None or isinstance(bound, int) for bound in bounds) and bounds[2] != 0
    if isinstance(holder.type, Modelled):
        return holder.type.used(frame, holder, "slice", node) or holder
    if is_fixed and isinstance(holder.constant, str | bytes):
        return constant(holder.constant[slice(*bounds)])
    if is_fixed and holder.size == Size.EXACT and holder.items:
        return sequence(holder.name, list(holder.items.values())[slice(*bounds)])
    if holder.items:
        holder = holder._replace(items=None, element=join_all(holder.contents()), size=max(holder.size, Size.FEW))
    longest = -bounds[0] if isinstance(bounds[0], int) and bounds[0] < 0 else bounds[1]
    if isinstance(longest, int) and 0 < longest <= facts.LONGEST_BOUNDED and holder.type not in COLLECTIONS:
        holder = holder.with_origins(knowing(holder.origins, _BOUNDED))
    size = cut_to(holder.size, slice_length(frame, node), _MOST_ITEMS)
    return holder._replace(constant=NO_CONSTANT, outcomes=None, size=size)


@evaluates(ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
def _comprehension(frame: Frame, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
    outer_state, outer_loops = frame.state, frame.loops
    frame.state = outer_state.copy()
    size, if_empty, first = Size.FEW, None, None
    for generator in node.generators:
        frame.awaited = generator.iter if generator.is_async else None
        over = frame.eval(generator.iter)
        first, loop = first or over, enter_loop(frame, node, generator.iter, over)
        size = max(size, size_of(frame, over, generator.iter))
        frame.loops = (*frame.loops, loop)
        assign(frame, generator.target, loop.element, node)
        for condition in generator.ifs:
            test = tested(frame, condition)
            frame.learn(test.when(True))
            # Where the one condition picks out the bad elements, finding none clears them all.
            if_empty = test.when(False) if len(node.generators) == len(generator.ifs) == 1 else None
    keys = refined(frame.eval(node.key), frame.state.known).all_origins() if isinstance(node, ast.DictComp) else ()
    element = refined(frame.eval(node.value if isinstance(node, ast.DictComp) else node.elt), frame.state.known)
    frame.state, frame.loops, frame.is_stopped = outer_state, outer_loops, False
    if first and not isinstance(node, ast.GeneratorExp):
        note_walk(frame, node, node.generators[0].iter, first)
    type_ = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict"}.get(type(node), "iterator")
    if size > Size.FEW and not any(origin.is_data for origin in element.all_origins()):
        keys = merge(keys, derive(loop.element.origins, "#", facts.HARMLESS))
    return Value(keys, type_, element=bounded(element), size=size, outcomes=({}, if_empty) if if_empty else None)


@evaluates(ast.Lambda)
def _lambda(frame: Frame, node: ast.Lambda) -> Value:
    if frame.is_root:
        # Whoever is handed it may call it, later and maybe on another thread.
        outer = frame.state, frame.loops, frame.is_free
        frame.state, frame.loops, frame.is_free = frame.state.copy(), (), True
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                frame.state.variables[argument.arg] = frame.unknown(argument, argument.arg)
        frame.eval(node.body)
        (frame.state, frame.loops, frame.is_free), frame.is_stopped = outer, False
    return closure(frame, Routine(frame.module, node, frame.function))


def closure(frame: Frame, routine: Routine) -> Value:
    """A nested function with the variables that it uses, as they are now."""
    frame.closures.add(routine.node)
    used = frame.project.memo(
        ("names", routine.node),
        lambda: tuple(dict.fromkeys(node.id for node in ast.walk(routine.node) if isinstance(node, ast.Name))),
    )
    variables, known = frame.state.variables, frame.state.known
    captured: dict[Hashable, Value] = {
        name: refined(bounded(variables[name], 1), known) for name in used if name in variables and name != routine.name
    }
    return Value(type=routine, items=captured)


@evaluates(ast.NamedExpr)
def _walrus(frame: Frame, node: ast.NamedExpr) -> Value:
    value = frame.eval(node.value)
    assign(frame, node.target, value, node)
    return value


@evaluates(ast.Await)
def _await(frame: Frame, node: ast.Await) -> Value:
    frame.awaited = node.value
    return frame.eval(node.value)


@evaluates(ast.Starred)
def _starred(frame: Frame, node: ast.Starred) -> Value:
    return element_of(frame, frame.eval(node.value), node.value)


@evaluates(ast.Yield, ast.YieldFrom)
def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    value = frame.eval(node.value) if node.value else NOTHING
    if isinstance(node, ast.YieldFrom):
        value = element_of(frame, value, node.value)
    frame.yields.append(refined(value, frame.state.known))
    return frame.unknown(node)

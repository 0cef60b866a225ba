"""Comparisons and the boolean operators."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from review_agent.python.flow import facts
from review_agent.python.flow.events import Condition
from review_agent.python.flow.frame import Frame, evaluates, join_states
from review_agent.python.flow.guards import (
    if_all_listed,
    if_equal,
    if_none_of,
    if_shorter,
    membership,
    negated,
    tested,
    verdict,
)
from review_agent.python.flow.operations import Comparison, ItemComparison, Lookup, Scan
from review_agent.python.flow.origins import Known, Source, both, either
from review_agent.python.flow.values import NO_CONSTANT, NOTHING, Modelled, Size, Value, join_all, origins_of, refined
from review_agent.python.syntax.scope import dotted, last_name

_ORDERINGS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda needle, haystack: needle in haystack,
}
_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}


@evaluates(ast.Compare)
def _compare(frame: Frame, node: ast.Compare) -> Value:
    left, *others = [frame.eval(operand) for operand in (node.left, *node.comparators)]
    if len(others) > 1:
        pairs = zip(node.ops, (left, *others), others, strict=False)
        return verdict(origins_of([left, *others]), reduce(both, (_bounds(type(op), a, b)[0] for op, a, b in pairs)))
    right, spelt = others[0], type(node.ops[0])
    kind = _OPPOSITES.get(spelt, spelt)
    is_search = kind is ast.In and right.type not in ("dict", "set")
    frame.emit(
        Comparison((node.left, node.comparators[0]), kind is ast.Eq, is_search), node, Value(items={0: left, 1: right})
    )
    if kind is ast.Eq and frame.counts_costs and left.origins and right.origins:
        _note_match(frame, node, left, right)
    origins = origins_of([left, right])
    if kind is ast.In:
        searched = (
            right.type.used(frame, right, "contains", node.comparators[0])
            if isinstance(right.type, Modelled)
            else right
        )
        if searched and searched.type == "list":
            frame.emit(Scan(dotted(node.comparators[0])), node, searched)
        elif frame.loops and frame.is_root and right.type in ("set", "dict"):
            frame.emit(Lookup(), node, NOTHING)
        elif frame.counts_costs and right.type in ("set", "dict") and dotted(node.comparators[0]).startswith("self."):
            frame.emit(Lookup(), node, Value(right.origins))
        result = verdict(origins, *membership(left, right))
    elif kind in (ast.Eq, ast.Is) and left.outcomes and (right.constant is None or isinstance(right.constant, bool)):
        result = _compared_with_a_flag(left, right)
    elif kind in (ast.LtE, ast.GtE) and "set" in (left.type, right.type):
        result = verdict(origins, if_all_listed(frame, *((left, right) if kind is ast.LtE else (right, left)), node))
    elif kind in (ast.Eq, ast.Is):
        result = verdict(origins, if_equal(left, right), if_none_of(left, [right]))
    else:
        result = verdict(origins, *_bounds(kind, left, right))
    result = result._replace(constant=_folded(kind, left, right))
    return result if kind is spelt else negated(result)


def _bounds(kind: type[ast.cmpop], left: Value, right: Value) -> tuple[Known, Known]:
    """What `len(text) < limit` and the like show when true, and when false."""
    if kind in (ast.Gt, ast.GtE):
        left, right = right, left
    elif kind not in (ast.Lt, ast.LtE):
        return {}, {}
    return if_shorter(left, right), if_shorter(right, left)


def _note_match(frame: Frame, node: ast.Compare, left: Value, right: Value) -> None:
    """Only the caller's loop shows whether a helper's search of its argument makes a nested scan."""
    over = frame.loops[0].over if len(frame.loops) == 1 else None
    if over and any(origin.source is Source.SLOT for origin in over.origins):
        frame.emit(ItemComparison(), node, Value(items={0: left, 1: right, 2: Value(over.origins)}))


def _compared_with_a_flag(test: Value, flag: Value) -> Value:
    """`match is None` and `is_safe(name) == False` say what the test itself says."""
    outcome = bool(flag.constant)
    if flag.constant is None and test.type == "number":
        return verdict(test.origins)  # A boolean is never None.
    # `table.get(key) is None` does not show that `key` is empty.
    itself = test.with_origins(tuple([origin for origin in test.origins if not origin.facts >= facts.VALIDATED]))
    return verdict(test.origins, both(test.when(outcome), if_equal(itself, flag)), test.when(not outcome))


def _folded(kind: type[ast.cmpop], left: Value, right: Value) -> object:
    if not left.is_constant or left.is_configured or right.is_configured:
        return NO_CONSTANT
    other = right.constant
    if kind is ast.In and right.size == Size.EXACT and right.items:
        other = list(right.items) if right.type == "dict" else [item.constant for item in right.items.values()]
        other = NO_CONSTANT if NO_CONSTANT in other else other
    try:
        return NO_CONSTANT if other is NO_CONSTANT else bool(_ORDERINGS[kind](left.constant, other))
    except TypeError:
        return NO_CONSTANT


@evaluates(ast.BoolOp)
def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    goes_on = isinstance(node.op, ast.And)
    before, is_tested = frame.state.known, frame.tested is node
    so_far: Known = {}
    stopping: Known | None = None
    results = []
    for operand in node.values:
        is_last = operand is node.values[-1]
        value = tested(frame, operand) if is_tested else frame.eval(operand)
        frame.is_stopped = False
        if operand is node.values[0]:
            before = frame.state.known
        if value.truth() is not goes_on and not _stops_only_in_development(frame, operand, goes_on):
            stops = both(so_far, value.when(not goes_on))
            stopping = stops if stopping is None else either(stopping, stops)
        if is_last or value.truth() is not goes_on:
            results.append(refined(value, so_far if is_last else both(so_far, value.when(not goes_on))))
        so_far = both(so_far, value.when(goes_on))
        if value.truth() is (not goes_on):
            break
        frame.state.known = both(before, so_far)
    frame.state.known = before
    result = join_all(results)
    return result._replace(outcomes=(so_far, stopping or {}) if goes_on else (stopping or {}, so_far))


def _stops_only_in_development(frame: Frame, operand: ast.expr, goes_on: bool) -> bool:
    """`DEBUG or check()` and `not DEBUG and not check()` leave a deployed site with the check."""
    is_negated = isinstance(operand, ast.UnaryOp) and isinstance(operand.op, ast.Not)
    switches = frame.knowledge.conventions["development switch"]
    return is_negated is goes_on and last_name(getattr(operand, "operand", operand)) in switches


@evaluates(ast.IfExp)
def _choice(frame: Frame, node: ast.IfExp) -> Value:
    test, start = tested(frame, node.test), frame.state
    results, states, outer = [], [], frame.conditions
    for outcome, branch in ((True, node.body), (False, node.orelse)):
        if test.truth() is not (not outcome):
            frame.state = start.copy(test.when(outcome))
            frame.conditions = (*outer, Condition(frame.place(node.test), test, outcome))
            results.append(refined(frame.eval(branch), test.when(outcome)))
            states.append(frame.state)
            frame.is_stopped = False
    frame.state, frame.conditions = join_states(*states) or start, outer
    return join_all(results)


@evaluates(ast.UnaryOp)
def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return negated(tested(frame, node.operand))
    operand = frame.eval(node.operand)
    if isinstance(node.op, ast.USub) and isinstance(operand.constant, int | float):
        return Value(type="number", constant=-operand.constant)
    if isinstance(node.op, ast.Invert) and isinstance(operand.constant, int):
        return Value(type="number", constant=~int(operand.constant))
    return verdict(operand.origins)._replace(outcomes=None)

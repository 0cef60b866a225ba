"""Whether an expression could be worked out once and shared, and whether a list could be a set."""

from __future__ import annotations

import ast

from review_agent.python.syntax.scope import dotted, last_name
from review_agent.python.syntax.uses import around, mentions_of

_ASKING = frozenset({"get", "index", "count", "isdisjoint", "issubset", "issuperset", "intersection", "difference"})
_PURE = frozenset({"keys", "values", "items", "get", "lower", "upper", "casefold", "strip", "split", "startswith"})
_PURE |= {"str", "int", "float", "len", "abs", "enumerate", "zip", "getattr", "isinstance", "Counter"}
_PURE |= {"set", "frozenset", "list", "tuple", "dict", "sorted", "sum", "min", "max"}


def free_names(node: ast.AST) -> set[str]:
    """The variables that an expression reads, without those of its own comprehensions and lambdas."""
    names = [it for it in ast.walk(node) if isinstance(it, ast.Name)]
    own = {it.id for it in names if isinstance(it.ctx, ast.Store)}
    return {it.id for it in names} - own - {it.arg for it in ast.walk(node) if isinstance(it, ast.arg)}


def is_pure(node: ast.AST) -> bool:
    """Whether it calls nothing that might act, or answer differently the next time."""
    acts = (it for it in ast.walk(node) if isinstance(it, ast.Call | ast.Await | ast.Yield | ast.NamedExpr))
    return all(isinstance(it, ast.Call) and last_name(it) in _PURE for it in acts)


def is_only_consulted(block: ast.AST, node: ast.expr) -> bool:
    """Whether a collection, or the variable that is given it, is only searched or looked up in."""
    parent = _parent(block, node)
    if not isinstance(parent, ast.Assign | ast.AnnAssign):
        return _consults(parent, node)
    target = parent.targets[0] if isinstance(parent, ast.Assign) else parent.target
    others = [it for it in mentions_of(block, target.id) if it is not target] if isinstance(target, ast.Name) else []
    return bool(others) and all(_consults(_parent(block, it), it) for it in others)


def is_only_filled_and_searched(owner: ast.ClassDef, attribute: str) -> bool:
    """Whether a class adds many items at a time to `self.attribute`, never empties it, and only asks it `in`."""
    is_filled = False
    for method in owner.body:
        for use in mentions_of(method, f"self.{attribute}"):
            parent = _parent(method, use)
            way = parent.attr if isinstance(parent, ast.Attribute) else "extend" * isinstance(parent, ast.AugAssign)
            is_set_up = isinstance(parent, ast.Assign | ast.AnnAssign) and getattr(method, "name", "") == "__init__"
            if not (way in ("append", "extend") or is_set_up or _searches(parent, use)):
                return False
            in_a_loop = any(isinstance(it, ast.For | ast.While) for it in around(method, use))
            is_set_up = getattr(method, "name", "") == "__init__"
            is_filled |= not is_set_up and (way == "extend" or (way == "append" and in_a_loop))
    return is_filled


def _parent(block: ast.AST, node: ast.AST) -> ast.AST | None:
    return next(reversed(around(block, node)), None)


def _searches(parent: ast.AST | None, node: ast.expr) -> bool:
    is_a_test = isinstance(parent, ast.Compare) and parent.comparators[0] is node
    return is_a_test and isinstance(getattr(parent, "ops", [None])[0], ast.In | ast.NotIn)


def _consults(parent: ast.AST | None, node: ast.expr) -> bool:
    if isinstance(parent, ast.Subscript):
        return parent.value is node and isinstance(parent.ctx, ast.Load)
    if isinstance(parent, ast.Attribute):
        return parent.attr in _ASKING
    is_counted = isinstance(parent, ast.Call) and dotted(parent.func) == "len"
    return is_counted or _searches(parent, node) or isinstance(getattr(parent, "op", None), ast.BitAnd)

"""Append `.select_related(...)`, `.prefetch_related(...)` or `.options(...)` where the query is still a query."""

from __future__ import annotations

import ast

import libcst as cst

from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target, code_of
from review_agent.semantic.scope import last_name

_RUNS_ITS_ARGUMENT = frozenset({"list", "tuple", "sorted", "execute", "exec", "scalars", "scalar", "stream_scalars"})
_RUNS_ITS_RECEIVER = frozenset({"all", "first", "last", "get", "one", "scalars", "unique", "fetchall", "iterator"})
_AT_ODDS = frozenset(
    {"values", "values_list", "only", "defer", "raw", "union", "intersection", "difference", "select_for_update"}
    | {"with_entities", "from_statement", "yield_per", "load_only", "noload", "lazyload", "raiseload"}
)


def load_eagerly(target: Target) -> None:
    addition = target.mend.argument
    _provide_names(target, addition)
    query = _query_in(target.node, keeps_all=not addition.startswith(".options("))
    used = {last_name(it.func) for it in ast.walk(_whole_chain(target)) if isinstance(it, ast.Call)}
    if used & _AT_ODDS or ("prefetch_related" in addition and used & {"iterator", "aiterator"}):
        raise Declined("the query has a clause that does not go with an eager load")
    if not isinstance(query, ast.Call | ast.Attribute | ast.Name) or last_name(query).startswith("get_list_or"):
        raise Declined("the expression is not a query that can be extended")
    if _refines_on_one_branch(target):
        raise Declined("the query is built differently on different branches")
    target.append(query, _gap_before_last_call(target.concrete(query)) + addition)


def _refines_on_one_branch(target: Target) -> bool:
    """As in `if name: query = query.filter(...)`, where the other branch would go without."""
    match target.ancestors:
        case [ast.Assign(targets=[ast.Name(id=name)]), ast.If() | ast.For(), *_]:
            return len(target.bindings.get(name, ())) > 1
    return False


def _gap_before_last_call(query: cst.BaseExpression) -> str:
    """A chain with a call on each line gets another line."""
    match query:
        case cst.Call(func=cst.Attribute(dot=cst.Dot(whitespace_before=gap))) if "#" not in code_of(gap):
            return code_of(gap)
    return ""


def _provide_names(target: Target, addition: str) -> None:
    try:
        tree = ast.parse(f"_{addition}", mode="eval")
    except SyntaxError:
        raise Declined("the eager load is not valid Python") from None
    given = {name.rpartition(".")[2]: name for name in target.mend.imports}
    for name in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {"_"}:
        if name in given:
            target.bring_in(given[name])
        elif not target.source.names.is_bound(name, target.node.lineno):
            raise Declined(f"`{name}` is not imported in the file of the query")


def _query_in(node: ast.expr, keeps_all: bool) -> ast.expr:
    """Django's `.all()` is still a query. SQLAlchemy's is a list."""
    match node:
        case ast.Await(value=inner) | ast.Subscript(value=inner, slice=ast.Slice()):
            return _query_in(inner, keeps_all)
        case ast.Call(args=[inner, *_]) if last_name(node.func) in _RUNS_ITS_ARGUMENT:
            return _query_in(inner, keeps_all)
        case ast.Call(func=ast.Attribute(value=inner, attr=name)) if name in _RUNS_ITS_RECEIVER:
            return node if name == "all" and keeps_all else _query_in(inner, keeps_all)
    return node


def _whole_chain(target: Target) -> ast.AST:
    node: ast.AST = target.node
    for parent in target.ancestors:
        if node not in (getattr(parent, "value", None), getattr(parent, "func", None)) or isinstance(parent, ast.stmt):
            break
        node = parent
    return node

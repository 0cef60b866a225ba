"""Find the expression that builds a call's SQL."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target
from review_agent.python.syntax.module import FunctionNode
from review_agent.python.syntax.scope import last_name

_READERS = frozenset({"get", "str", "int", "float", "strip", "lower", "upper", "isoformat"})
_OPENERS = frozenset({"cursor", "connect", "begin", "acquire", "closing", "get_db", "get_connection"})


def only_reads(value: ast.AST) -> bool:
    """Whether it can be worked out later, or twice, to the same effect."""
    return not any(
        isinstance(node, ast.Await | ast.NamedExpr | ast.Yield)
        or (isinstance(node, ast.Call) and last_name(node.func) not in _READERS)
        for node in ast.walk(value)
    )


def assignment_of(target: Target, use: ast.Name) -> ast.Assign | ast.AnnAssign:
    """The one assignment that reaches this use, if it reaches no other."""
    if not isinstance(target.scope, FunctionNode | ast.Module):
        raise Declined("the SQL is a class's attribute")
    parents = {child: parent for parent in ast.walk(target.scope) for child in ast.iter_child_nodes(parent)}
    assignment = _reaching(use, parents)
    if assignment is None or any(isinstance(it, ast.Global | ast.Nonlocal) and use.id in it.names for it in parents):
        raise Declined("the SQL is not built in one assignment just before the call")
    others = [it for it in parents if isinstance(it, ast.Name) and it.id == use.id and it is not use]
    reads = [it for it in others if isinstance(it.ctx, ast.Load) or isinstance(parents[it], ast.AugAssign)]
    if any(_reaching(it, parents) in (None, assignment) for it in reads):
        raise Declined("the SQL's variable is also used elsewhere")
    return assignment


def _reaching(use: ast.Name, parents: dict[ast.AST, ast.AST]) -> ast.Assign | ast.AnnAssign | None:
    for statement in _preceding(use, parents):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if name == use.id:
                return statement
        if use.id in _stored(statement):
            break
    return None


def _preceding(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> Iterator[ast.stmt]:
    """What has surely run before, the latest first, as far back as the start of a loop or a function."""
    while (parent := parents.get(node)) is not None:
        for name in ("body", "orelse", "finalbody"):
            block = getattr(parent, name, None)
            if isinstance(block, list) and node in block:
                yield from reversed(block[: block.index(node)])
        if isinstance(parent, FunctionNode | ast.Lambda | ast.For | ast.AsyncFor | ast.While | ast.comprehension) and (
            node is not getattr(parent, "iter", None)
        ):
            return
        node = parent


def _stored(node: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load)}


def check_movable(target: Target, assignment: ast.stmt, values: list[ast.expr]) -> None:
    """The values are now read at the call, and no longer at the assignment."""
    start, end = (assignment.end_lineno, assignment.end_col_offset), (target.node.lineno, target.node.col_offset)
    between = [
        node
        for node in ast.walk(target.scope)
        if isinstance(node, ast.expr) and start <= (node.lineno, node.col_offset) < end
    ]
    used = {it.id for value in values for it in ast.walk(value) if isinstance(it, ast.Name)}
    around = [it for it in target.ancestors if getattr(it, "lineno", 0) > assignment.lineno]
    is_rebound = any(used & _stored(node) for node in (*between, *(it for it in around if isinstance(it, ast.expr))))
    is_deferred = any(isinstance(it, ast.Lambda | ast.GeneratorExp | ast.ListComp | ast.DictComp) for it in around)
    may_differ = any(isinstance(it, ast.Try) for it in around) or any(
        (isinstance(it, ast.Call) and last_name(it.func) not in _OPENERS)
        or (isinstance(it, ast.Attribute | ast.Subscript) and not isinstance(it.ctx, ast.Load))
        for it in between
    )
    if (
        is_rebound
        or is_deferred
        or not all(isinstance(it, ast.Name) or (only_reads(it) and not may_differ) for it in values)
    ):
        raise Declined("a value may change between the assignment and the call")

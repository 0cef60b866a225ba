"""Where in a block a node stands, and where a variable is set and read. Nothing here interprets anything."""

from __future__ import annotations

import ast
from typing import Any

from review_agent.python.syntax.scope import dotted


def holds(outer: Any, node: Any) -> bool:
    """By position, so that it is also true of the call that stands for a property's read."""
    starts_before = (outer.lineno, outer.col_offset) <= (node.lineno, node.col_offset)
    return bool(starts_before and (node.end_lineno, node.end_col_offset) <= (outer.end_lineno, outer.end_col_offset))


def around(block: ast.AST, node: ast.AST) -> list[ast.AST]:
    """The nodes between a block and a node in it, outermost first."""
    found, pending = [], list(ast.iter_child_nodes(block))
    while pending:
        child = pending.pop()
        if not hasattr(child, "lineno"):
            pending += ast.iter_child_nodes(child)
        elif child is not node and holds(child, node):
            found.append(child)
            pending = list(ast.iter_child_nodes(child))
    return found


def names_in(node: ast.AST) -> set[str]:
    """Every dotted name: `a`, `a.b` and `c` for `a.b(c)`."""
    return {name for part in ast.walk(node) if (name := dotted(part))}


def mentions_of(block: ast.AST, name: str) -> list[ast.expr]:
    """Each place where a dotted name is read or set."""
    return [node for node in ast.walk(block) if isinstance(node, ast.Name | ast.Attribute) and dotted(node) == name]


def values_of(block: ast.AST, name: str) -> list[ast.expr]:
    """What `=`, `:=` and `with ... as` give to a dotted name, in the order of the source."""
    found: list[ast.expr] = []
    for node in ast.walk(block) if name else ():
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found += [node.value] if node.value and name in map(dotted, targets) else []
        elif isinstance(node, ast.withitem) and node.optional_vars and dotted(node.optional_vars) == name:
            found.append(node.context_expr)
    return sorted(found, key=lambda value: (value.lineno, value.col_offset))


def behind(block: ast.AST, node: ast.expr) -> ast.expr:
    """For a variable, the value that it was last given above. Any other expression is itself."""
    values = values_of(block, node.id) if isinstance(node, ast.Name) else []
    above = (it for it in reversed(values) if (it.lineno, it.col_offset) < (node.lineno, node.col_offset))
    return next((it for it in above if not holds(it, node)), node)


def is_read_elsewhere(block: ast.AST, use: ast.Name, apart_from_tests: bool = False) -> bool:
    """Whether a variable has another use than this one. `rows = rows.filter(...)` is none."""
    for outer in (around(block, other) for other in mentions_of(block, use.id) if other is not use):
        is_narrowed = any(isinstance(it, ast.Assign) and use.id in map(dotted, it.targets) for it in outer)
        is_tested = any(isinstance(it, ast.If | ast.IfExp | ast.UnaryOp) for it in outer[-1:])
        if not is_narrowed and not (apart_from_tests and is_tested):
            return True
    return False


def is_indexed(block: ast.AST, name: str) -> bool:
    return bool(name) and any(isinstance(it, ast.Subscript) and dotted(it.value) == name for it in ast.walk(block))


def is_only_looped_over(block: ast.AST, name: str) -> bool:
    looped = {node.iter for node in ast.walk(block) if isinstance(node, ast.For | ast.comprehension)}
    return all(it in looped or isinstance(getattr(it, "ctx", None), ast.Store) for it in mentions_of(block, name))


def raises_if(block: ast.AST, test: ast.AST) -> bool:
    """Whether an expression is the whole test of an `if` whose body raises."""
    return any(isinstance(it, ast.If) and isinstance(it.body[-1], ast.Raise) for it in around(block, test)[-1:])

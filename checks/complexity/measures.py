"""The metrics of one function. A nested function is measured by itself and adds nothing to the one around it.

Every walk keeps its own stack, because a long `elif` or `+` chain is a tree too deep for recursion.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import FunctionNode, statements

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NESTING = (ast.If, ast.Match, ast.ExceptHandler, *_LOOPS)
_LEAVES = (ast.Name, ast.Constant, ast.expr_context, *_DEFINITIONS)
_NO_BRANCHES = (ast.expr, *_DEFINITIONS)


def cyclomatic(function: FunctionNode) -> int:
    from radon.visitors import ComplexityVisitor

    pending: list[ast.AST] = list(function.body)
    visitor = ComplexityVisitor()
    visitor.visit = pending.append
    while pending:
        node = pending.pop()
        if not isinstance(node, _LEAVES):
            ComplexityVisitor.visit(visitor, node)
    return int(visitor.complexity)


def cognitive(function: FunctionNode) -> int:
    """One for each break in the linear flow, and one more for each level at which it is nested."""
    total = 0
    recursive = False
    for node, depth, is_elif in _walk(function):
        if isinstance(node, (*_NESTING, ast.IfExp)):
            total += 1 if is_elif else 1 + depth
            total += isinstance(node, (ast.If, *_LOOPS)) and bool(node.orelse) and not _has_elif(node)
        elif isinstance(node, ast.BoolOp):
            total += 1
        elif isinstance(node, ast.comprehension):
            total += 1 + len(node.ifs)
        elif isinstance(node, ast.match_case):
            total += node.guard is not None
        elif isinstance(node, ast.Call):
            recursive = recursive or _calls(node, function)
    return total + recursive


def nesting(function: FunctionNode) -> int:
    """The most branches and loops around one statement. `with` and `try` decide nothing, so only `except` counts."""
    return max((depth + 1 for node, depth, _ in _walk(function, _NO_BRANCHES) if isinstance(node, _NESTING)), default=0)


def logical_lines(function: FunctionNode) -> int:
    """The lines that the body would take with each statement on one line, and no docstring or comment."""
    total = 0
    for node in statements(function):
        total += not is_prose(node)
        total += len(getattr(node, "handlers", ())) + len(getattr(node, "cases", ()))
        total += bool(getattr(node, "finalbody", ())) + (bool(getattr(node, "orelse", ())) and not _has_elif(node))
    return total


def is_prose(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _has_elif(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If)


def _calls(call: ast.Call, function: FunctionNode) -> bool:
    parameters = function.args.posonlyargs + function.args.args
    is_method = bool(parameters) and parameters[0].arg in ("self", "cls")
    match call.func:
        case ast.Name(id=name):
            return name == function.name and not is_method
        case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
            return name == function.name and is_method
    return False


def _walk(function: FunctionNode, leaves: tuple[type, ...] = _LEAVES) -> Iterator[tuple[ast.AST, int, bool]]:
    """Each node, its depth of nesting, and whether it is an `elif` or the like in a conditional expression."""
    pending: list[tuple[ast.AST, int, bool]] = [(node, 0, False) for node in function.body]
    while pending:
        node, depth, _ = entry = pending.pop()
        if isinstance(node, leaves):
            continue
        yield entry
        if isinstance(node, ast.If) and _has_elif(node):
            pending += [(node.test, depth, False), (node.orelse[0], depth, True)]
            pending += [(child, depth + 1, False) for child in node.body]
        elif isinstance(node, ast.IfExp):
            chained = isinstance(node.orelse, ast.IfExp)
            pending += [(node.test, depth, False), (node.body, depth + 1, False)]
            pending.append((node.orelse, depth + (not chained), chained))
        elif isinstance(node, _NESTING):
            pending += [
                (child, depth + (not isinstance(child, ast.expr)), False) for child in ast.iter_child_nodes(node)
            ]
        else:
            inner = depth + isinstance(node, (ast.Lambda, *_COMPREHENSIONS))
            pending += [(child, inner, False) for child in ast.iter_child_nodes(node)]

"""Whether the tests that lead to a variable's use have ruled out None."""

from __future__ import annotations

import ast

from review_agent.fixes.codebase import Code, Codebase, bindings_in
from review_agent.python.syntax.module import FunctionNode
from review_agent.python.syntax.scope import dotted, last_name


def is_never_none(codebase: Codebase, use: Code) -> bool:
    name, child = dotted(use.node), use.node
    function = codebase.function_of(use)
    if len(bindings_in(function.node if function else use.module.tree).get(name, ())) > 1:
        return False
    for parent in codebase.ancestors(use):
        if any(_rules_out(test, outcome, name) for test, outcome in _known_at(parent, child)):
            return True
        if isinstance(parent, FunctionNode):
            break
        child = parent
    return False


def _known_at(parent: ast.AST, child: ast.AST) -> list[tuple[ast.expr, bool]]:
    """The tests in `parent` whose outcome is known when `child` runs."""
    if isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
        return [(it, isinstance(parent.op, ast.And)) for it in parent.values[: parent.values.index(child)]]
    known = []
    for field in ("body", "orelse"):
        block = getattr(parent, field, None)
        if isinstance(block, list) and child in block:
            earlier = block[: block.index(child)]
            known += [(it.test, False) for it in earlier if isinstance(it, ast.If) and _leaves(it.body[-1])]
            if isinstance(parent, ast.If):
                known.append((parent.test, field == "body"))
    return known


def _leaves(statement: ast.stmt) -> bool:
    aborts = isinstance(statement, ast.Expr) and last_name(statement.value) == "abort"
    return aborts or isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break)


def _rules_out(test: ast.expr, outcome: bool, name: str) -> bool:
    match test:
        case ast.Name():
            return outcome and test.id == name
        case ast.UnaryOp(op=ast.Not()):
            return _rules_out(test.operand, not outcome, name)
        case ast.BoolOp() if isinstance(test.op, ast.And) == outcome:
            return any(_rules_out(it, outcome, name) for it in test.values)
        case ast.Compare(ops=[ast.Is() | ast.IsNot() as operator], comparators=[ast.Constant(value=None)]):
            return dotted(test.left) == name and isinstance(operator, ast.IsNot) == outcome
    return False

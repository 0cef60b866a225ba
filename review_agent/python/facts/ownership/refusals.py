"""Whether a branch turns the request away."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.python.facts.ownership.recording import Recording
from review_agent.python.index.project import Project
from review_agent.python.syntax.module import Function, statements
from review_agent.python.syntax.scope import last_name

_LONGEST_REFUSAL = 4
_FORBIDDEN = ("Forbidden", "FORBIDDEN", "PermissionDenied", "Unauthorized", "UNAUTHORIZED")


def raises(run: Recording, block: Sequence[ast.stmt]) -> bool:
    last = block[-1] if 0 < len(block) <= _LONGEST_REFUSAL else None
    return isinstance(last, ast.Raise) or (isinstance(last, ast.Expr | ast.Return) and last.value in run.stops)


def refuses(run: Recording, block: Sequence[ast.stmt], is_route: bool) -> bool:
    """A helper that returns early leaves the decision to its caller."""
    if raises(run, block):
        return True
    is_short = 0 < len(block) <= _LONGEST_REFUSAL and not any(isinstance(it, ast.If | ast.For) for it in block)
    return is_short and isinstance(block[-1], (ast.Return, ast.Continue) if is_route else ast.Continue)


def may_raise(project: Project, function: Function, depth: int = 2) -> bool:
    """Whether it raises or denies, itself or through the functions that it calls in statements of their own."""
    body = list(statements(function.node))
    if any(isinstance(it, ast.Raise) or (isinstance(it, ast.Expr) and forbids([it])) for it in body):
        return True
    calls = (it.value for it in body if depth and isinstance(it, ast.Expr) and isinstance(it.value, ast.Call))
    callees = (project.resolve(function.module, it.func, function) for it in calls)
    return any(may_raise(project, it, depth - 1) for it in callees if isinstance(it, Function))


def forbids(block: Sequence[ast.stmt]) -> bool:
    """Whether it answers with the status that denies access."""
    nodes = ast.walk(block[-1]) if block else ()
    return any(
        it.value in (401, 403) if isinstance(it, ast.Constant) else last_name(it).endswith(_FORBIDDEN) for it in nodes
    )

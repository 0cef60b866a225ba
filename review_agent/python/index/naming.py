"""The library name behind an expression, without interpreting anything."""

from __future__ import annotations

import ast

from review_agent.python.index.project import Project, Variable
from review_agent.python.syntax.module import Class, Function, Module

_MOST_STEPS = 8


def library_name(project: Project, module: Module, node: ast.expr, steps: int = _MOST_STEPS) -> str:
    """`celery.Celery.task` for `app.task(...)` after `app = Celery()`. Empty if no library is behind it.

    A call has its callee's name, a class that of its first outside base, and a function that of its decorator.
    """
    if not steps:
        return ""
    if isinstance(node, ast.Call):
        return library_name(project, module, node.func, steps)
    symbol = project.resolve(module, node, module.function_at(node.lineno))
    if isinstance(symbol, str):
        return symbol
    if isinstance(symbol, Class):
        return next(iter(project.outside_bases(symbol)), "")
    if isinstance(symbol, Function):
        decorators = symbol.node.decorator_list
        returned = [last.value] if isinstance(last := symbol.node.body[-1], ast.Return) and last.value else []
        behind = decorators or returned
        return library_name(project, symbol.module, behind[0], steps - 1) if behind else ""
    if isinstance(symbol, Variable):
        value = getattr(symbol.statements[0], "value", None)
        return library_name(project, symbol.module, value, steps - 1) if value else ""
    if isinstance(node, ast.Attribute) and (owner := library_name(project, module, node.value, steps)):
        return f"{owner}.{node.attr}"
    return ""

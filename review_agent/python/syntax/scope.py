"""The names that a module or a class body binds."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from review_agent.core.records import mutable
from review_agent.python.syntax.module import FunctionNode, statements


class Import(NamedTuple):
    """`from <dots><module> import <name>`. With no name it is the module itself."""

    module: str
    name: str = ""
    level: int = 0


@mutable
class Scope:
    bindings: dict[str, list[ast.stmt | Import]] = field(default_factory=dict)
    stars: list[Import] = field(default_factory=list)


def scope_of(block: ast.AST) -> Scope:
    scope = Scope()
    for statement in statements(block):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for name, target in imported_by(statement):
                if name == "*":
                    scope.stars.append(target._replace(name=""))
                elif target not in scope.bindings.get(name, ()):
                    scope.bindings.setdefault(name, []).append(target)
        else:
            for name in bound_by(statement):
                scope.bindings.setdefault(name, []).append(statement)
    return scope


def imported_by(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Import]]:
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            yield alias.asname or alias.name, Import(statement.module or "", alias.name, statement.level)
        elif alias.asname:
            yield alias.asname, Import(alias.name)
        else:
            top = alias.name.partition(".")[0]
            yield top, Import(top)


def bound_by(statement: ast.stmt) -> list[str]:
    """The names that a statement binds itself, apart from imports and from the blocks inside it."""
    if isinstance(statement, FunctionNode | ast.ClassDef):
        return [statement.name]
    return [target.id for target in targets_of(statement) if isinstance(target, ast.Name)]


def targets_of(statement: ast.stmt) -> list[ast.expr]:
    """What a statement assigns to, with tuples taken apart."""
    if isinstance(statement, ast.Assign):
        pending = list(statement.targets)
    elif isinstance(statement, ast.AnnAssign | ast.AugAssign | ast.For | ast.AsyncFor):
        pending = [statement.target]
    elif isinstance(statement, ast.With | ast.AsyncWith):
        pending = [item.optional_vars for item in statement.items if item.optional_vars]
    else:
        return []
    targets = []
    while pending:
        target = pending.pop()
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        elif isinstance(target, ast.Starred):
            pending.append(target.value)
        else:
            targets.append(target)
    return targets


def dotted(node: ast.AST) -> str:
    """`a.b.c` as it is spelt, or nothing if the expression is anything else."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return ""


def last_name(node: ast.AST) -> str:
    """The name that says most about an expression: `c` in `a.b.c`, `a.c()` and `a["c"]`."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Subscript):
        key = node.slice
        return key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else last_name(node.value)
    return last_name(node.value) if isinstance(node, ast.Await | ast.Starred) else ""

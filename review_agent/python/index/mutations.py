"""Where a module changes its globals and a class its fields. Found by text search, confirmed by parsing."""

from __future__ import annotations

import ast
from collections.abc import Collection

from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Class, Function, Module
from review_agent.python.syntax.scope import dotted, last_name

_CHANGING_METHODS = frozenset(
    {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "discard", "clear"}
)


def is_rebound(module: Module, name: str) -> bool:
    """Whether a function declares a global in order to assign it."""
    lines = set(lines_with(module.text, "global")) if "global " in module.text else ()
    return any(isinstance(node, ast.Global) and name in node.names for node, *_ in nodes_on(module.tree, lines))


def is_changed_in_place(module: Module, name: str) -> bool:
    """Whether the module does `NAME[key] = ...`, `NAME.update(...)` or the like anywhere."""
    if f"{name}[" not in module.text and f"{name}." not in module.text:
        return False
    for node, *parents in nodes_on(module.tree, set(lines_with(module.text, name))):
        if isinstance(node, ast.Name) and node.id == name and _is_changed(node, parents):
            return True
    return False


def storing_methods(class_: Class, name: str) -> list[Function]:
    """The class's own methods that assign `self.name` or add to it."""
    module, first, last = class_.module, class_.node.lineno, class_.node.end_lineno or 0
    lines = {line for line in lines_with(module.text, f"self.{name}") if first <= line <= last}
    found: dict[Function, None] = {}
    for node, *parents in nodes_on(class_.node, lines):
        is_the_field = isinstance(node, ast.Attribute) and node.attr == name and dotted(node.value) == "self"
        if (
            is_the_field
            and isinstance(node, ast.Attribute)
            and (isinstance(node.ctx, ast.Store) or _is_changed(node, parents))
        ):
            method = module.function_at(node.lineno)
            found.update({method: None} if method and method.owner is class_ else {})
    return list(found)


def has_setter(class_: Class, name: str, hooks: Collection[str]) -> bool:
    """Whether a property's setter, or a method under one of a library's `hooks`, sees each store to an attribute."""
    for method in class_.node.body:
        for node in getattr(method, "decorator_list", ()):
            is_hooked = isinstance(node, ast.Call) and last_name(node) in hooks
            if dotted(node) == f"{name}.setter" or (
                is_hooked and any(getattr(it, "value", "") == name for it in node.args)
            ):
                return True
    return False


def _is_changed(node: ast.AST, parents: list[ast.AST]) -> bool:
    for parent in parents:
        if isinstance(parent, ast.Attribute):
            return parent.attr in _CHANGING_METHODS
        if not isinstance(parent, ast.Subscript) or parent.value is not node:
            return False
        if not isinstance(parent.ctx, ast.Load):
            return True
        node = parent
    return False

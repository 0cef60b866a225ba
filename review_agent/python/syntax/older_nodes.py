"""What stands for newer syntax in a tree, so that every interpreter gives the analysis the same shapes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any


def template_call(parts: Iterable[ast.expr], place: ast.AST) -> ast.expr:
    """A t-string, as `string.templatelib.Template("text", value, ...)`. It is not a string, and must not look so."""
    arguments: list[ast.expr] = []
    for part in parts:
        arguments.append(part if isinstance(part, ast.Constant) else getattr(part, "value", part))
        spec = getattr(part, "format_spec", None)
        if spec and not all(isinstance(value, ast.Constant) for value in spec.values):
            arguments.append(spec)
    function: ast.expr = ast.copy_location(ast.Name("string", ast.Load()), place)
    for name in ("templatelib", "Template"):
        function = ast.copy_location(ast.Attribute(function, name, ast.Load()), place)
    return ast.copy_location(ast.Call(function, arguments, []), place)


def merging_comprehension(mapping: ast.expr, generators: list[ast.comprehension], place: ast.AST) -> ast.expr:
    """`{**mapping for ...}`, as `{...: *mapping for ...}`."""
    key = ast.copy_location(ast.Constant(...), mapping)
    return ast.copy_location(ast.DictComp(key, starred(mapping), generators), place)


def starred(value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Starred(value, ast.Load()), value)


def replace_newer_nodes(tree: ast.AST) -> None:
    """For a tree from an interpreter that knows the newer syntax itself."""
    replace_nodes(tree, _older)


def _older(node: Any) -> ast.AST:
    match type(node).__name__:
        case "TemplateStr":
            return template_call(node.values, node)
        case "TypeAlias":
            return ast.copy_location(ast.Assign([node.name], node.value), node)
        case "DictComp" if node.value is None:
            return merging_comprehension(node.key, node.generators, node)
    unchanged: ast.AST = node
    return unchanged


def replace_nodes(tree: ast.AST, replacement: Callable[[ast.AST], ast.AST]) -> None:
    """Like `ast.NodeTransformer`, but without recursion, since the tree's depth is not yet known."""
    pending = [tree]
    while pending:
        node = pending.pop()
        for name in node._fields:
            value = getattr(node, name, None)
            if isinstance(value, list):
                for index, item in enumerate(value):
                    if isinstance(item, ast.AST):
                        value[index] = item = replacement(item)
                        pending.append(item)
            elif isinstance(value, ast.AST) and value._fields:
                setattr(node, name, value := replacement(value))
                pending.append(value)

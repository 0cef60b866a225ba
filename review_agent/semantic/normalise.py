"""A form of code that stays the same when it is reformatted or its local variables are renamed."""

from __future__ import annotations

import ast
from collections.abc import Collection

_LAYOUT_FIELDS = frozenset({"ctx", "kind", "type_comment"})


def normalised(node: ast.AST, local_names: Collection[str]) -> str:
    numbers: dict[str, int] = {}
    words: list[str] = []
    pending: list[object] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Name | ast.arg):
            name = item.id if isinstance(item, ast.Name) else item.arg
            words.append(f"${numbers.setdefault(name, len(numbers))}" if name in local_names else name)
        elif isinstance(item, ast.Constant):
            words.append(hex(item.value) if type(item.value) is int else repr(item.value))
        elif isinstance(item, ast.AST):
            words.append(type(item).__name__)
            pending += (getattr(item, name, None) for name in item._fields[::-1] if name not in _LAYOUT_FIELDS)
        elif isinstance(item, list):
            if item:
                words.append(f"[{len(item)}")
                pending += item[::-1]
        elif isinstance(item, str):
            words.append(item)
        elif item is not None:
            words.append(str(item))
    return " ".join(words)

"""A form of code that stays the same when it is reformatted or its local variables are renamed."""

from __future__ import annotations

import ast
from collections.abc import Collection
from functools import cache
from typing import Any

_LAYOUT_FIELDS = frozenset({"ctx", "kind", "type_comment"})


def normalised(node: ast.AST, local_names: Collection[str]) -> str:
    numbers: dict[str, int] = {}
    words: list[str] = []
    pending: list[Any] = [node]
    while pending:
        item = pending.pop()
        kind: Any = type(item)
        if kind is ast.Name or kind is ast.arg:
            name = item.id if kind is ast.Name else item.arg
            words.append(f"${numbers.setdefault(name, len(numbers))}" if name in local_names else name)
        elif kind is ast.Constant:
            words.append(hex(item.value) if type(item.value) is int else repr(item.value))
        elif isinstance(item, ast.AST):
            words.append(kind.__name__)
            for name in _fields_last_first(kind):
                pending.append(getattr(item, name, None))
        elif kind is list:
            if item:
                words.append(f"[{len(item)}")
                pending += item[::-1]
        elif item is not None:
            words.append(str(item))
    return " ".join(words)


@cache
def _fields_last_first(kind: type[ast.AST]) -> list[str]:
    return [name for name in kind._fields[::-1] if name not in _LAYOUT_FIELDS]

"""The names that values go by, and the words in them."""

from __future__ import annotations

import ast
import re

from review_agent.python.syntax.scope import last_name

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CONVERSIONS = frozenset({"encode", "decode", "strip", "lower", "get_secret_value", "str", "bytes", "dumps", "to_json"})
_LONGEST_LABEL = 60


def words(name: str) -> list[str]:
    """`apiKey`, `API_KEY` and `x-api-key` all end in `api` and `key`."""
    return [word.lower() for word in _WORD.findall(name)]


def label_of(node: ast.AST) -> str:
    """The name that a value goes by, looking through `.encode()`, `str()`, `.get("name")` and an f-string."""
    match node:
        case ast.Call(args=[ast.Constant(str(key)), *_]) if last_name(node).startswith("get"):
            return key
        case ast.Call(args=[ast.Name() | ast.Attribute() | ast.Call() as inner, *_]) | ast.Call(ast.Attribute(inner)):
            return label_of(inner) if last_name(node) in _CONVERSIONS else last_name(node)
        case ast.JoinedStr([*_, ast.FormattedValue(inner)]):
            return label_of(inner)
    return last_name(node)


def labels_in(node: ast.AST) -> list[str]:
    """Every name under a node, and every string without a space."""
    found = (getattr(part, field, None) for part in ast.walk(node) for field in ("id", "attr", "arg", "value"))
    return [label[-_LONGEST_LABEL:] for label in found if isinstance(label, str) and " " not in label]


def words_in(node: ast.AST) -> set[str]:
    return {word for label in labels_in(node) for word in words(label)}

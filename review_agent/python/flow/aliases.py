"""Two names for one object within a function, so that a change made through one is seen through the other."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from typing import NamedTuple

Path = tuple[Hashable, ...]
"""A variable and the keys of the items under it: `("self", ".rows", 0)` for `self.rows[0]`."""
ANY_KEY = object()
_MOST_ALIASES = 16


class Spelling(NamedTuple):
    node: ast.expr
    path: Path

    def lies_in(self, whole: Path) -> bool:
        return self.path[: len(whole)] == whole


class Alias(NamedTuple):
    one: Spelling
    other: Spelling
    is_certain: bool
    """False if it holds on some paths only, or for one unknown item of a collection."""


Aliases = tuple[Alias, ...]


def spelling_of(node: ast.expr) -> Spelling | None:
    """None unless the expression only reads its way down from a variable."""
    if isinstance(node, ast.Name):
        return Spelling(node, (node.id,))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "setdefault":
        item = node.args and ast.copy_location(ast.Subscript(node.func.value, node.args[0], ast.Load()), node)
        return spelling_of(item) if item else None
    if not isinstance(node, ast.Attribute | ast.Subscript) or not (holder := spelling_of(node.value)):
        return None
    if isinstance(node, ast.Attribute):
        return Spelling(node, (*holder.path, f".{node.attr}"))
    if isinstance(node.slice, ast.Constant):
        return Spelling(node, (*holder.path, node.slice.value))
    return Spelling(node, (*holder.path, ANY_KEY)) if spelling_of(node.slice) else None


def spelt_at(holder: ast.expr, keys: Path) -> ast.expr:
    """The expression that reads these constant keys from a holder."""
    for key in keys:
        is_attribute = isinstance(key, str) and key.startswith(".")
        index = ast.copy_location(ast.Constant(key), holder)  # type: ignore[arg-type]
        part = (
            ast.Attribute(holder, str(key)[1:], ast.Load())
            if is_attribute
            else ast.Subscript(holder, index, ast.Load())
        )
        holder = ast.copy_location(part, holder)
    return holder


def linked(aliases: Aliases, one: Spelling, other: Spelling) -> Aliases:
    if one.lies_in(other.path) or other.lies_in(one.path):
        return aliases  # `node = node.next`
    return (*aliases[1 - _MOST_ALIASES :], Alias(one, other, ANY_KEY not in (*one.path, *other.path)))


def unlinked(aliases: Aliases, rebound: Path) -> Aliases:
    """What is left once a name or an item stands for another object."""
    if ANY_KEY in rebound:
        return aliases
    return tuple([it for it in aliases if not it.one.lies_in(rebound) and not it.other.lies_in(rebound)])


def on_either_path(first: Aliases, second: Aliases) -> Aliases:
    if first is second:
        return first
    sure = set(first) & set(second)
    joined = dict.fromkeys(it if it in sure else it._replace(is_certain=False) for it in (*first, *second))
    return tuple(joined)[-_MOST_ALIASES:]


def both_ways(aliases: Aliases) -> Iterator[Alias]:
    for alias in aliases:
        yield alias
        yield Alias(alias.other, alias.one, alias.is_certain)

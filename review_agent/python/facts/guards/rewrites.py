"""Whether a guard is seen to be taken away, or only to be written in a way that reads differently."""

from __future__ import annotations

import ast

from review_agent.python.facts.guards.changes import Definition, Sides
from review_agent.python.facts.guards.guard import Guard
from review_agent.python.facts.guards.losses import Edit, short_name
from review_agent.python.facts.guards.table import Access
from review_agent.python.facts.guards.vocabulary import only_identifies
from review_agent.python.syntax.scope import last_name


def why_not_removed(guard: Guard, after: Access, edit: Edit, sides: Sides) -> str:
    """In real history, a guard that stays in place and is no longer understood nearly always still works."""
    route, name = after.route, short_name(guard)
    if not route.layers and route.view and sides.head.project.index.subclasses(route.view):
        return "No route to this class is in sight. Its subclasses may have guards of their own."
    if guard.kind == "csrf":
        return ""
    if edit.is_inside_the_guard or (guard.level == "body" and guard.kind == "login"):
        added = _new_names(edit.place.module.definitions.get(edit.place.node), sides)
        return f"`{edit.name}` is rewritten with `{min(added)}`, which may do the same." if added else ""
    near = [it for it in after.applied if it.level in ("class", "route", "router") and guard.level != "body"]
    if any(short_name(it) == name and it.place.code() == guard.place.code() for it in near):
        return f"`{name}` is still on the route, and may refuse in a way that could not be read."
    for outer in (it for it in near if it.level == "route" and it.name != guard.name):
        if isinstance(call := outer.place.node, ast.Call) and any(name in _names(it) for it in call.args):
            return f"`{name}` is now handed to `{short_name(outer)}`, which may apply it."
    return ""


def _new_names(definition: Definition | None, sides: Sides) -> set[str]:
    if definition is None:
        return set()
    old = sides.at_base(definition)
    return {it for it in _names(definition.node) - (_names(old.node) if old else set()) if not only_identifies(it)}


def _names(tree: ast.AST) -> set[str]:
    return {last_name(it) for it in ast.walk(tree) if isinstance(it, ast.Name | ast.Attribute)}

"""Which guard a route has lost, and which edit lost it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from review_agent.python.facts.guards.applied import Applied
from review_agent.python.facts.guards.changes import Definition, Sides, identity
from review_agent.python.facts.guards.guard import Guard
from review_agent.python.facts.guards.table import Access
from review_agent.python.facts.routes import Layer
from review_agent.python.facts.settings import Settings
from review_agent.python.flow.origins import Place
from review_agent.python.syntax.module import Class, Function, FunctionNode
from review_agent.python.syntax.scope import bound_by, last_name


class Loss(NamedTuple):
    guard: Guard
    """As it was at base."""
    is_total: bool = False
    """Whether nobody is kept out any more."""
    doubt: str = ""
    is_replaced: bool = False
    """Whether the author has put something else on the route's way, which a slip seldom does."""


class Edit(NamedTuple):
    """What was changed, at head."""

    place: Place
    name: str
    is_inside_the_guard: bool = False
    is_a_router: bool = False


def losses(before: Access, after: Access) -> Iterator[Loss]:
    """At most one for who may call the route, and one for its CSRF protection."""
    kept = {identity(guard) for guard in after.guards}
    lost = [guard for guard in before.guards if identity(guard) not in kept]
    old = {identity(guard) for guard in before.guards}
    gained = [guard for guard in after.who if identity(guard) not in old]
    found = [it for guard in lost if guard.kind != "csrf" and (it := _of_access(guard, before, after, gained))]
    if found:
        worst = min(found, key=lambda it: (bool(it.doubt), it.guard.is_assumed, it.guard.kind == "login"))
        names = {it.name for it in before.applied}
        is_replaced = any(it.name not in names and it.level in ("class", "route") for it in after.applied)
        yield worst._replace(doubt=worst.doubt or _may_be_replaced(worst.guard, before, after), is_replaced=is_replaced)
    is_same_framework = before.route.framework == after.route.framework and bool(before.route.view) == bool(
        after.route.view
    )
    if all(guard.kind != "csrf" for guard in after.guards) and (is_same_framework or after.lifted("csrf-exempt")):
        yield from [Loss(guard) for guard in lost if guard.kind == "csrf"][:1]


def _of_access(guard: Guard, before: Access, after: Access, gained: list[Guard]) -> Loss | None:
    firm = [it for it in after.who if it.implies_login]
    is_total = not firm and any(it.implies_login for it in before.who)
    if guard.kind == "login" and (firm or (guard.is_conditional and gained)):
        return None
    if guard.kind == "owner" and guard.level == "body":
        return None  # `missing-owner-check` judges a lost check of a row's owner.
    rivals = [it for it in gained if guard.kind == "login" or it.kind != "login"]
    if rivals:
        is_wider = rivals[0].demands > guard.demands or (rivals[0].is_conditional and not guard.is_conditional)
        doubt = f"`{short_name(rivals[0])}` still refuses some requests, and may let the others through on purpose."
        is_weakened = is_wider and all(it.name == guard.name for it in rivals) and len(rivals) == 1
        return Loss(guard, doubt=doubt) if is_weakened else None
    others = [it for it in after.who if it.kind != "login" and not it.is_conditional]
    if guard.kind != "login" and any(
        it.is_for_administrators or it.demands <= guard.demands != set() for it in others if it.demands
    ):
        return None
    if near := [it for it in others if it.level not in ("settings", "router") and it.kind == guard.kind]:
        return Loss(guard, doubt=f"`{short_name(near[0])}` still asks for another {guard.kind} check.")
    if guard.is_assumed and gained:
        return Loss(guard, doubt=f"`{short_name(gained[0])}` takes its place, and may ask for as much.")
    if guard.is_assumed and guard.check and not is_total:
        return Loss(guard, doubt="The test that is gone may not have been about access.")
    if guard.is_conditional and guard.level in ("settings", "router", "body"):
        return Loss(guard, doubt="The check that is gone let some requests through already.")
    return Loss(guard, is_total)


def _may_be_replaced(guard: Guard, before: Access, after: Access) -> str:
    old = {applied.name: applied for applied in before.applied}
    if sum(it.unread_denials for it in after.applied) > sum(it.unread_denials for it in before.applied):
        return "The route now denies some requests for a reason that could not be read."
    had_strangers = any(it.expects_strangers for it in before.applied if it.level == "body")
    handed = frozenset().union(*(applied.unseen for applied in before.applied))
    for applied in after.applied:
        if applied.level != "body" and applied.name not in old and applied.may_guard and not applied.refusals:
            return f"`{short_name(applied)}` is new on this route, and may refuse in a way that could not be read."
        if applied.name not in old and applied.level != "body" and _reaches_the_check(guard, applied):
            return f"`{short_name(applied)}` is new on this route, and makes the same test on some of its paths."
        is_where_it_was = applied.level == "body" if guard.level == "body" else applied.name == guard.name
        if is_where_it_was and (new := sorted(applied.unseen - handed)):
            return f"The caller is now handed to `{new[0]}`, which is out of sight and may check instead."
        if applied.level == "body" and guard.kind == "login" and applied.expects_strangers and not had_strangers:
            return "The handler now tells signed-in users from others, so it seems to be opened on purpose."
        is_near = applied.level == "body" or applied.name not in old
        if is_near and guard.kind == "permission" and _subjects(guard.demands) & _subjects(applied.asked):
            return f"`{short_name(applied)}` still makes such a test, and may serve the others in another way."
    return ""


def _subjects(demands: Iterable[str]) -> set[str]:
    """`role` for `role is admin`."""
    return {it.partition(" is ")[0] for it in demands}


def _reaches_the_check(guard: Guard, applied: Applied) -> bool:
    """Whether it comes, on some path, to the very test that refused at base. A cache may take others round it."""
    code = guard.check.site().code if guard.check and guard.kind != "login" and applied.refusals else None
    return code is not None and any(it.site().code == code for it in applied.tests)


def short_name(guard: Guard | Applied) -> str:
    return " ".join(word.rpartition(".")[2] for word in guard.name.split())


def edit_behind(guard: Guard, before: Access, after: Access, sides: Sides) -> Edit:
    route = after.route
    if guard.kind == "csrf" and (exempt := after.lifted("csrf-exempt")):
        return _at(_around(exempt.place) or route.view or route.function, route.place)
    if inside := _inside_the_guard(guard, before, after, sides):
        return inside
    if guard.level == "settings" and not after.lifted("public") and (setting := _setting(guard, sides)):
        return setting
    if guard.level == "router" and (layer := _changed_layer(before, after)):
        return _at_layer(layer, route.view or route.function)
    view = route.view or (route.function and route.function.owner)
    is_overridden = guard.level == "settings" and not (route.function and _is_edited(route.function, sides))
    if view and (guard.level == "class" or is_overridden):
        classes = [it for it in sides.head.project.ancestors(view) if isinstance(it, Class)]
        return _at(next((it for it in classes if _is_edited(it, sides)), view), route.place)
    return _at(route.function or route.view, route.place)


def _at(definition: Definition | None, otherwise: Place) -> Edit:
    if definition is None:
        return Edit(otherwise, last_name(otherwise.node))
    return Edit(
        Place(definition.module, definition.node),
        definition.qualname if isinstance(definition, Function) else definition.name,
    )


def _around(place: Place) -> Definition | None:
    """The outermost function around a place, or else its class."""
    function = place.function
    while function and function.parent:
        function = function.parent
    around = (place.module.definitions.get(node) for node in (place.node, *place.parents()))
    return function or next(filter(None, around), None)


def _is_edited(definition: Definition, sides: Sides) -> bool:
    """For a class, whether anything but its methods' code is."""
    old = sides.at_base(definition)
    return old is None or (old is not definition and _shape(old) != _shape(definition))


def _shape(definition: Definition) -> list[str]:
    node = definition.node
    if isinstance(node, ast.ClassDef):
        body = [part for it in node.body for part in (it.decorator_list if isinstance(it, FunctionNode) else [it])]
        names = [it.name for it in node.body if isinstance(it, FunctionNode)]
        return [*map(ast.dump, (*node.bases, *node.decorator_list, *body)), *names]
    return [ast.dump(node)]


def _inside_the_guard(guard: Guard, before: Access, after: Access, sides: Sides) -> Edit | None:
    """The route still uses the guard, or is untouched, and the guard's own code has changed."""
    function = after.route.function
    is_still_used = any(it.name == guard.name and it.level == guard.level for it in after.applied)
    if not is_still_used or (guard.level == "body" and function and _is_edited(function, sides)):
        return None
    applied = next(it for it in before.applied if it.name == guard.name)
    for old in (guard.check and _around(guard.check), applied.definition, *applied.helpers):
        new = sides.at_head(old) if old else None
        if new and new is not function and _is_edited(new, sides):
            return _at(new, after.route.place)._replace(is_inside_the_guard=True)
    return None


def _setting(guard: Guard, sides: Sides) -> Edit | None:
    for name in bound_by(guard.place.node) if isinstance(guard.place.node, ast.stmt) else ():
        old, new = (engine.fact(Settings).get(name) for engine in (sides.base, sides.head))
        if new and (old is None or old.value != new.value):
            return Edit(new.place, name)
        if new is None and (module := sides.module_at_head(guard.place.module)) and module.tree.body:
            return Edit(Place(module, module.tree.body[-1]), name)
    return None


def _changed_layer(before: Access, after: Access) -> Layer | None:
    old = {ast.dump(layer.node) for layer in before.route.layers}
    layers = [layer for layer in after.route.layers if layer.kind != "view"]
    changed = [layer for layer in layers if ast.dump(layer.node) not in old]
    # A list of routes changes with each route in it, so the innermost is the one that was edited.
    shared = [layer for layer in layers if layer.kind != "route"]
    return next(reversed(changed or shared or layers), None)


def _at_layer(layer: Layer, view: Definition | None) -> Edit:
    statement = next((it for it in layer.place.parents() if isinstance(it, ast.stmt)), None)
    if layer.kind == "router" and statement and (names := bound_by(statement)):
        return Edit(Place(layer.module, statement), names[0], is_a_router=True)
    if layer.kind in ("route", "wrapper") and view:
        return Edit(layer.place, view.qualname)
    return Edit(layer.place, layer.place.code(40), is_a_router=True)

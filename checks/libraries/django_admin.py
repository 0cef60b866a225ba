"""Django's admin, which calls each column of `list_display` for every row of its list."""

from __future__ import annotations

import ast

from review_agent.rule.tables import (
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Routine,
    Source,
    Value,
    call_method,
    enter_loop,
    last_name,
    symbol_value,
)

from .django_models import is_model, relation_of
from .rows import EVERYTHING, Fetched, Loaded

_ADMIN = "django.contrib.admin.ModelAdmin"


def _change_list(frame: Frame, admin: Function | Class) -> None:
    """With a queryset of its own, or a base of the project's, an admin may load anything."""
    if not isinstance(admin, Class) or frame.project.ancestors(admin)[1:] != (_ADMIN,):
        return
    model, listed = _registered(frame, admin), _setting(admin, "list_display")
    if model is None or not isinstance(listed, ast.List | ast.Tuple) or frame.project.own_member(admin, "get_queryset"):
        return
    names = [it.value for it in listed.elts if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    state = Loaded("admin", frame.place(listed), model.name, _joined(frame, admin, model, names))
    rows = Value(frame.unknown(listed, "rows", Source.ROW).origins, Fetched("cached", state.place, model, state))
    loop, outer = enter_loop(frame, listed, listed, rows), frame.loops
    frame.loops = (*outer, loop)
    for name in names:
        if isinstance(column := frame.project.own_member(admin, name), Function):
            receiver = Value(frame.unknown(listed).origins, Instance(admin))
            node = ast.copy_location(ast.Call(ast.copy_location(ast.Name(name), listed), [], []), listed)
            call_method(frame, Call(node, "", name, receiver, [loop.element], {}), Routine.of(column), receiver)
    frame.loops = outer


def _registered(frame: Frame, admin: Class) -> Class | None:
    for decorator in admin.node.decorator_list:
        if isinstance(decorator, ast.Call) and last_name(decorator) == "register" and len(decorator.args) == 1:
            model = symbol_value(frame, frame.project.resolve(admin.module, decorator.args[0]), decorator).type
            return model if isinstance(model, Class) and is_model(frame.project, model) else None
    return None


def _setting(admin: Class, name: str) -> ast.expr | None:
    assignments = (it for it in admin.node.body if isinstance(it, ast.Assign))
    return next((it.value for it in assignments if last_name(it.targets[0]) == name), None)


def _joined(frame: Frame, admin: Class, model: Class, columns: list[str]) -> frozenset[tuple[str, ...]]:
    """Unless it is told what to join, the admin joins all that it can once a column is a relation."""
    chosen = _setting(admin, "list_select_related")
    if isinstance(chosen, ast.List | ast.Tuple):
        return frozenset(tuple(str(getattr(it, "value", EVERYTHING)).split("__")) for it in chosen.elts)
    joins_all = chosen is not None or any(relation_of(frame.project, model, name) for name in columns)
    return frozenset({(EVERYTHING,)} if joins_all else ())


ADMIN = Library(modules="django", read_whole=_ADMIN, definition=_change_list)

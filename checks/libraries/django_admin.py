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
    call_value,
    enter_loop,
    last_name,
    read_attribute,
    symbol_value,
)

from .django_models import is_model, relation_of
from .django_orm import manager_of
from .django_querysets import QuerySet
from .rows import EVERYTHING, Fetched, Loaded

_ADMIN = "django.contrib.admin.ModelAdmin"


def _change_list(frame: Frame, admin: Function | Class) -> None:
    """With any other base, an admin may load anything."""
    if not isinstance(admin, Class) or frame.project.ancestors(admin)[1:] != (_ADMIN,):
        return
    model, listed = _registered(frame, admin), _setting(admin, "list_display")
    if model is None or not isinstance(listed, ast.List | ast.Tuple):
        return
    names = [it.value for it in listed.elts if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    loaded = _joined(frame, admin, model, names) | _loaded_by_its_query(frame, admin, listed)
    state = Loaded("admin", frame.place(listed), model.name, loaded)
    rows = Value(frame.unknown(listed, "rows", Source.ROW).origins, Fetched("cached", state.place, model, state))
    loop, outer = enter_loop(frame, listed, listed, rows), frame.loops
    frame.loops = (*outer, loop)
    for name in names:
        if isinstance(column := frame.project.own_member(admin, name), Function):
            receiver = Value(frame.unknown(listed).origins, Instance(admin))
            node = _call_of(name, listed)
            call_method(frame, Call(node, "", name, receiver, [loop.element], {}), Routine.of(column), receiver)
        elif isinstance(frame.project.class_member(model, name), Function):
            column_value = read_attribute(frame, loop.element, name, listed)
            if isinstance(column_value.type, Routine):
                call_value(frame, _call_of(name, listed), column_value, [])
    frame.loops = outer


def _call_of(name: str, at: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(name), at), [], []), at)


def _loaded_by_its_query(frame: Frame, admin: Class, node: ast.expr) -> frozenset[tuple[str, ...]]:
    getter = frame.project.own_member(admin, "get_queryset")
    if not isinstance(getter, Function):
        return frozenset()
    receiver = Value(frame.unknown(node).origins, Instance(admin))
    call = Call(_call_of(getter.name, node), "", getter.name, receiver, [frame.unknown(node)], {})
    rows = call_method(frame, call, Routine.of(getter), receiver).type
    return rows.state.relations if isinstance(rows, QuerySet) else frozenset({(EVERYTHING,)})


def _all_rows(frame: Frame, call: Call) -> Value | None:
    admin = call.receiver and call.receiver.type
    model = _registered(frame, admin.class_) if isinstance(admin, Instance) else None
    return manager_of(frame, model, "objects", call.node, model.name) if model else None


def _registered(frame: Frame, admin: Class) -> Class | None:
    """By `@admin.register(Model)`, or by `admin.site.register(Model, ModelAdmin)` in the same module."""
    calls = [it.value for it in admin.module.tree.body if isinstance(it, ast.Expr) and isinstance(it.value, ast.Call)]
    given = [(it, 1) for it in admin.node.decorator_list]
    given += [(it, 2) for it in calls if it.args and last_name(it.args[-1]) == admin.name]
    for call, count in given:
        if isinstance(call, ast.Call) and last_name(call) == "register" and len(call.args) == count:
            model = symbol_value(frame, frame.project.resolve(admin.module, call.args[0]), call).type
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


ADMIN = Library(
    modules="django", read_whole=_ADMIN, calls={f"{_ADMIN}.get_queryset": _all_rows}, definition=_change_list
)

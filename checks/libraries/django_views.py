"""Django's generic views, which render their template with a context that they put together."""

from __future__ import annotations

import ast

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Size,
    Source,
    Value,
    Variable,
    call_value,
    constant,
    read_attribute,
    render,
    symbol_value,
    variables_in,
)

from .django_querysets import QuerySet
from .rows import Alone, alone, row_of

_GENERIC = "django.views.generic"
_SUFFIXES = {
    "ListView": "_list",
    "DetailView": "_detail",
    "UpdateView": "_form",
    "DeleteView": "_confirm_delete",
    **dict.fromkeys(("CreateView", "FormView", "TemplateView"), ""),
}
"""What each adds to its model's name to find a template. With one, it also gives the rows or the row."""
_VIEWS = f"{_GENERIC}.{{{','.join(_SUFFIXES)}}}"
_HOOKS = ("get_queryset", "get_object", "get_context_data", "get_template_names")


def _kind(frame: Frame, view: Class) -> str:
    bases = (frame.knowledge.canonical(base).removeprefix(f"{_GENERIC}.") for base in frame.project.outside_bases(view))
    return next((base for base in bases if base in _SUFFIXES), "")


def _option(frame: Frame, view: Class, name: str, node: ast.expr) -> Value:
    member = frame.project.class_member(view, name)
    return symbol_value(frame, member, node) if isinstance(member, Variable) else NOTHING


def _ask(frame: Frame, view: Class, method: str, node: ast.expr) -> Value:
    """What the method does besides is found by its own analysis."""
    count = len(frame.events)
    callee = read_attribute(frame, Value(frame.unknown(node).origins, Instance(view)), method, node)
    call = ast.copy_location(ast.Call(ast.copy_location(ast.Name(method), node), [], []), node)
    result = call_value(frame, call, callee, [])
    del frame.events[count:]
    frame.is_stopped = False
    return result


def _view_of(call: Call) -> Class | None:
    receiver = call.receiver.type if call.receiver else None
    return receiver.class_ if isinstance(receiver, Instance) else None


def _rows(frame: Frame, view: Class, node: ast.expr) -> Value:
    given = _option(frame, view, "queryset", node)
    if isinstance(given.type, QuerySet):
        return given.with_origins(frame.unknown(node, "rows", Source.ROW).origins)
    model = _option(frame, view, "model", node)
    return read_attribute(frame, model, "objects", node) if isinstance(model.type, Class) else frame.unknown(node)


def _own_rows(frame: Frame, view: Class, node: ast.expr) -> Value:
    is_own = frame.project.class_member(view, "get_queryset")
    return _ask(frame, view, "get_queryset", node) if is_own else _rows(frame, view, node)


def _row(frame: Frame, view: Class, node: ast.expr) -> Value:
    if frame.project.class_member(view, "get_object"):
        found = _ask(frame, view, "get_object", node)
        if isinstance(found.type, Instance):
            return found
    rows = _own_rows(frame, view, node).type
    state: Alone | None = alone(rows.state.relations) if isinstance(rows, QuerySet) else None
    model = rows.model if isinstance(rows, QuerySet) else None
    return row_of(model, state, frame.unknown(node, "rows", Source.ROW).origins)


def _model_of(value: Value) -> Class | None:
    type_ = value.type
    return type_.class_ if isinstance(type_, Instance) else type_.model if isinstance(type_, QuerySet) else None


def _given_context(frame: Frame, view: Class, node: ast.expr) -> dict[str, Value]:
    """What the library's own `get_context_data` gives."""
    kind, context = _kind(frame, view), variables_in(_option(frame, view, "extra_context", node))
    if not _SUFFIXES.get(kind):
        return context
    is_list = kind == "ListView"
    value = _own_rows(frame, view, node) if is_list else _row(frame, view, node)
    model = _model_of(value)
    name = _option(frame, view, "context_object_name", node).text or (
        model.name.lower() + "_list" * is_list if model else None
    )
    context |= dict.fromkeys(filter(None, ("object_list" if is_list else "object", name)), value)
    return context | ({"page_obj": value.with_item(".object_list", value)} if is_list else {})


def _context_data(frame: Frame, call: Call) -> Value | None:
    view = _view_of(call)
    if view is None:
        return None
    items = {**_given_context(frame, view, call.node), **call.keywords}
    return Value(type="dict", items=dict(items.items()), size=Size.FEW)


def _queryset(frame: Frame, call: Call) -> Value | None:
    view = _view_of(call)
    rows = _rows(frame, view, call.node) if view else NOTHING
    return rows if isinstance(rows.type, QuerySet) else None


def _template_name(frame: Frame, view: Class, node: ast.expr) -> Value:
    if frame.project.class_member(view, "get_template_names"):
        return _ask(frame, view, "get_template_names", node)
    if frame.project.class_member(view, "template_name"):
        return _option(frame, view, "template_name", node)
    suffix = _option(frame, view, "template_name_suffix", node).text or _SUFFIXES.get(_kind(frame, view))
    model = _model_of(_rows(frame, view, node)) if suffix else None
    if model is None:
        return NOTHING
    app = model.module.path.rpartition("/models")[0].rpartition("/")[2]
    return constant(f"{app}/{model.name.lower()}{suffix}.html")


def _respond(frame: Frame, call: Call) -> None:
    if view := _view_of(call):
        render(frame, call.node, _template_name(frame, view, call.node), variables_in(call.argument(0, "context")))


def _generic_view(frame: Frame, definition: Function | Class) -> None:
    view = definition if isinstance(definition, Class) else definition.owner if definition.name in _HOOKS else None
    if view is None or not view.node.bases or not _kind(frame, view):
        return
    declared = (frame.project.own_member(view, name) for name in ("model", "template_name"))
    values = (getattr(it.statements[-1], "value", None) for it in declared if isinstance(it, Variable))
    node = next(filter(None, values), view.node.bases[0])
    if (name := _template_name(frame, view, node)) is not NOTHING:
        is_own = frame.project.class_member(view, "get_context_data")
        own = variables_in(_ask(frame, view, "get_context_data", node)) if is_own else {}
        render(frame, node, name, _given_context(frame, view, node) | own)


GENERIC_VIEWS = Library(
    modules="django",
    calls={
        f"{_VIEWS}.get_context_data": _context_data,
        f"{_GENERIC}.ListView.get_queryset": _queryset,
        f"{_VIEWS}.render_to_response": _respond,
    },
    definition=_generic_view,
)

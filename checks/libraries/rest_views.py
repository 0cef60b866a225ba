"""Django REST framework's list views, which serialise each row of their queryset."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Project,
    Source,
    Value,
    Variable,
    call_value,
    last_name,
    read_attribute,
    symbol_value,
)

from .django_orm import page_of
from .django_querysets import QuerySet
from .rest_serializers import serialise_many
from .validated_input import view_serializer

_LISTS = ("ModelViewSet", "ListAPIView", "ListCreateAPIView", "ListModelMixin")
_GENERIC = """rest_framework.{viewsets.GenericViewSet,viewsets.ModelViewSet,viewsets.ReadOnlyModelViewSet,
    generics.GenericAPIView,generics.ListAPIView,generics.ListCreateAPIView}"""
_CHOOSER = "get_serializer_class"
_WHILE_LISTING = {"self.action": "list", "self.request.method": "GET"}


def _list_view(frame: Frame, definition: Function | Class) -> None:
    view = definition if isinstance(definition, Class) else definition.owner
    if view is None or (isinstance(definition, Function) and definition.name not in ("get_queryset", _CHOOSER)):
        return
    choice = frame.project.own_member(view, "serializer_class") or frame.project.own_member(view, _CHOOSER)
    if not choice or not _lists_plainly(frame.project, view):
        return
    node = view.node.bases[0] if isinstance(choice, Function) else _assigned(choice)
    serializer = _serializer(frame.project, view)
    if node is None or serializer is None:
        return
    if isinstance(frame.project.class_member(view, "get_queryset"), Function):
        method = read_attribute(frame, Value(frame.unknown(node).origins, Instance(view)), "get_queryset", node)
        rows = call_value(frame, ast.copy_location(ast.Call(node, [], []), node), method, [])
    else:
        rows = symbol_value(frame, frame.project.class_member(view, "queryset"), node)
    serialise_many(frame, serializer, rows, node)


def _lists_plainly(project: Project, view: Class) -> bool:
    if not any(base.endswith(_LISTS) for base in project.outside_bases(view)):
        return False
    methods = _assigned(project.class_member(view, "http_method_names"))
    takes_get = not isinstance(methods, ast.List | ast.Tuple) or "'get'" in ast.unparse(methods)
    own = project.class_member(view, "list")
    hands_on = own is None or (isinstance(own, Function) and "super().list(" in ast.unparse(own.node))
    return takes_get and hands_on and not project.class_member(view, "filter_queryset")


def _assigned(member: object) -> ast.expr | None:
    return getattr(member.statements[-1], "value", None) if isinstance(member, Variable) else None


def _serializer(project: Project, view: Class) -> Class | None:
    chooser, default = (project.class_member(view, name) for name in (_CHOOSER, "serializer_class"))
    node = _chosen(chooser.node.body) if isinstance(chooser, Function) else None
    found = project.resolve(chooser.module, node) if node and isinstance(chooser, Function) else None
    # A choice that cannot be read, such as one by the user's rights, mostly falls back on the declared class.
    if not isinstance(found, Class) and isinstance(default, Variable) and not _looks_up_the_action(node):
        found = project.resolve(default.module, declared) if (declared := _assigned(default)) else None
    return found if isinstance(found, Class) else None


def _looks_up_the_action(node: ast.expr | None) -> bool:
    return node is not None and any(last_name(part) == "action" for part in ast.walk(node))


def _chosen(body: Sequence[ast.stmt]) -> ast.expr | None:
    """What a block returns while the view lists."""
    for statement in body:
        if isinstance(statement, ast.Return):
            value = statement.value
            if isinstance(value, ast.IfExp):
                return value.body if _holds(value.test) else value.orelse
            return value
        if isinstance(statement, ast.If) and (
            found := _chosen(statement.body if _holds(statement.test) else statement.orelse)
        ):
            return found
    return None


def _holds(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp):
        return (all if isinstance(test.op, ast.And) else any)(map(_holds, test.values))
    if not isinstance(test, ast.Compare) or (value := _WHILE_LISTING.get(ast.unparse(test.left))) is None:
        return False
    other = ast.unparse(test.comparators[0])
    return (repr(value) in other or "SAFE_METHODS" in other) == isinstance(test.ops[0], ast.Eq | ast.In)


def _view_of(call: Call) -> Class | None:
    receiver = call.receiver.type if call.receiver else None
    return receiver.class_ if isinstance(receiver, Instance) else None


def _declared_rows(frame: Frame, call: Call) -> Value | None:
    view = _view_of(call)
    member = frame.project.class_member(view, "queryset") if view else None
    rows = symbol_value(frame, member, call.node) if isinstance(member, Variable) else NOTHING
    origins = frame.unknown(call.node, "rows", Source.ROW).origins
    return rows.with_origins(origins) if isinstance(rows.type, QuerySet) else None


def _filtered(frame: Frame, call: Call) -> Value | None:
    return call.first if isinstance(call.first.type, QuerySet) else None


def _page(frame: Frame, call: Call) -> Value | None:
    return page_of(call.first) if frame.imports("rest_framework") else None


def _get_serializer(frame: Frame, call: Call) -> Value | None:
    """Another action than listing may choose another class."""
    view, method = _view_of(call), frame.function
    if view and method and call.constant(None, "many") is True:
        is_chosen = frame.project.class_member(view, _CHOOSER) or method.node.decorator_list
        if (method.name in ("list", "get") or not is_chosen) and (serializer := _serializer(frame.project, view)):
            serialise_many(frame, serializer, call.first, call.node)
    return view_serializer(frame, call)


REST_VIEWS = Library(
    modules="rest_framework",
    calls={
        f"{_GENERIC}.get_queryset": _declared_rows,
        f"{_GENERIC}.filter_queryset": _filtered,
        "*.paginate_queryset": _page,
        "*.get_serializer": _get_serializer,
    },
    definition=_list_view,
)

"""Django's managers and rows, and the calls that lead to a queryset."""

from __future__ import annotations

import ast
from dataclasses import replace

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Modelled,
    Routine,
    Sink,
    Size,
    Source,
    Value,
    Variable,
    call_method,
    derive,
    dotted,
    last_name,
    merge,
    mutate,
    record,
)

from .database_operations import HAS_HOOKS, OF_ANOTHER_TABLE, LazyLoad, Query, Write
from .databases import bind_advice
from .django_models import Relation, field_call, has_hooks, is_model, relation_of
from .django_querysets import BLOCKS, QuerySet, loaded_paths
from .rows import EVERYTHING, Alone, Fetched, Loaded, alone, first_read, may_vary, row_of, stored_data

_SIGNS = "select_related,prefetch_related,values_list,get_or_create,update_or_create,annotate,filter,exclude"


def _prefetch(frame: Frame, call: Call) -> Value:
    value = Value(type="django.db.models.Prefetch").with_item(0, call.argument(0, "lookup") or NOTHING)
    if queryset := call.argument(1, "queryset"):
        value = value.with_item(1, queryset)
    kept_as = call.argument(2, "to_attr")
    return value.with_item(".to_attr", kept_as) if kept_as else value


def _prefetch_objects(frame: Frame, call: Call) -> Value:
    rows = call.first.type
    if isinstance(rows, Fetched | QuerySet) and rows.state and call.node.args:
        state = replace(rows.state, relations=rows.state.relations | loaded_paths(call, skip=1))
        loaded, holder = call.first._replace(type=replace(rows, state=state)), call.node.args[0]
        if isinstance(holder, ast.Attribute) and holder.attr == "object_list":
            holder, loaded = holder.value, loaded.with_item(".object_list", loaded)  # A page gives these same rows.
        mutate(frame, holder, loaded)
    elif call.node.args and isinstance(listed := call.node.args[0], ast.List | ast.Tuple):
        state = Loaded("django", frame.place(call.node), "row")
        frame.emit(Query(state), call.node, Value(call.first.all_origins()), call)
        for node, row in zip(listed.elts, call.first.contents(), strict=False):
            if isinstance(row.type, Instance):
                state_of_one = alone(frozenset(loaded_paths(call, skip=1)))
                mutate(frame, node, row._replace(type=Instance(row.type.class_, state_of_one)))
    elif call.node.args:
        mutate(frame, call.node.args[0], Value(call.first.all_origins(), call.first.type))
    return NOTHING


def manager_of(frame: Frame, model: Class | None, name: str, node: ast.expr, label: str) -> Value | None:
    member = frame.project.class_member(model, name) if model else None
    own = None
    if isinstance(member, Variable):
        made = getattr(member.statements[-1], "value", None)
        parts = [part for part in ast.walk(made) if isinstance(part, ast.Name | ast.Attribute)] if made else []
        if name != "objects" and not any(last_name(part).endswith(("Manager", "as_manager")) for part in parts):
            return None
        classes = (frame.project.resolve(member.module, part) for part in parts)
        own = next((found for found in classes if isinstance(found, Class)), None)
    elif member or name not in ("objects", "_default_manager", "_base_manager"):
        return None
    queryset = QuerySet(model, Loaded("django", frame.place(node), label), own)
    value = Value(frame.unknown(node, "rows", Source.ROW).origins, queryset)
    if own and isinstance(getter := frame.project.class_member(own, "get_queryset"), Function):
        call = Call(ast.copy_location(ast.Call(node, [], []), node), "", "get_queryset", value, (), {})
        made = call_method(frame, call, Routine.of(getter), value).type
        relations = made.state.relations if isinstance(made, QuerySet) else frozenset({(EVERYTHING,)})
        return value._replace(type=replace(queryset, state=replace(queryset.state, relations=relations)))
    return value


def _attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
    type_ = value.type
    if type_ is None or isinstance(type_, str):
        holder = last_name(getattr(node, "value", node))
        is_class = holder[:1].isupper() or holder.lower().endswith(("model", "cls", "class"))
        is_model_name = name == "_default_manager" or (name == "objects" and is_class)
        if not is_model_name or frame.imports("mongoengine") or holder == "ContentType":
            return None
        manager = manager_of(frame, None, name, node, holder if holder[:1].isupper() else "row")
        if manager and isinstance(rows := manager.type, QuerySet) and may_vary(value):
            return manager._replace(type=replace(rows, state=replace(rows.state, obstacle=OF_ANOTHER_TABLE)))
        return manager
    model = type_.class_ if isinstance(type_, Instance) else type_
    if not isinstance(model, Class) or name.startswith("__") or not is_model(frame.project, model):
        return None
    if not isinstance(type_, Instance):
        return manager_of(frame, model, name, node, model.name)
    frame.note_read(value, name)
    if name in ("save", "delete") and not frame.project.class_member(model, name):
        return Value(value.origins, Saving(model.name, has_hooks(frame.project, model, name)))
    state = type_.state if isinstance(type_.state, Loaded) else None
    if state is None and not frame.project.class_member(model, name) and frame.callee_owner is not node:
        return None
    if relation := relation_of(frame.project, model, name):
        return _follow(frame, value, state, relation, name, node)
    column = name.removesuffix("_id")
    if state and state.lacks_column(name) and state.lacks_column(column) and first_read(frame, value, name):
        declared = field_call(frame.project, model, name) or field_call(frame.project, model, column)
        is_field = declared and last_name(declared[1]).endswith(("Field", "Key"))
        if declared and is_field and column != "id" and all(it.arg != "primary_key" for it in declared[1].keywords):
            frame.emit(LazyLoad(state, name, "", is_column=True), node, Value(value.origins))
    return None


def _follow(frame: Frame, row: Value, state: Loaded | None, relation: Relation, name: str, node: ast.expr) -> Value:
    origins = derive(row.origins, name)
    own = row.type.state if isinstance(row.type, Instance) else None
    fetched = own.below(name) if isinstance(own, Alone) else frozenset()
    needs_type = state is not None or relation.is_many or frame.callee_owner is node or frame.is_root
    target = relation.model(frame.project) if needs_type else None
    lazy = None
    if state and not state.has(name) and not state.has(f"^{name}"):
        method = "select_related" if relation.is_joinable and not state.through_many else "prefetch_related"
        # The admin makes its own query, so there is none to add a call to.
        mend = "" if state.orm == "admin" else f'.{method}("{"__".join((*state.path, name))}")'
        lazy = LazyLoad(state, name, mend)
    if not relation.is_many:
        if lazy and first_read(frame, row, name):
            frame.emit(lazy, node, Value(row.origins))
        next_state = state.below(name, not relation.is_joinable) if state and not lazy else alone(fetched)
        if state and state.path and state.has(f"^{name}"):
            next_state = replace(state, path=state.path[:-1])  # The very row that led here.
        if isinstance(next_state, Loaded) and relation.back and next_state.path[-1:] == (name,):
            # Along a one-to-one, Django fills in the way back.
            next_state = replace(next_state, relations=next_state.relations | {(*next_state.path, f"^{relation.back}")})
        return row_of(target, next_state, origins)
    label = target.name if target else "row"
    if state:
        below = state.below(name, is_many=True)
        back = {(*below.path, f"^{relation.back}")} if relation.back else set()
        below = replace(below, relations=(below.relations | back | ({(EVERYTHING,)} if lazy else set())), model=label)
    else:
        # Of a row from out of sight, the relation may have been prefetched with anything below it.
        is_in_sight = any(origin.source is Source.ROW for origin in row.origins)
        known = {(relation.back or EVERYTHING,)} if relation.back or not is_in_sight else set()
        below = Loaded("django", frame.place(node), label, fetched | known)
    return Value(origins, QuerySet(target, below, None, lazy is None, lazy, is_filtered=True), size=Size.CHILDREN)


@record
class Saving(Modelled):
    """A row's own `save` or `delete`, where the project adds nothing to it."""

    model: str
    has_hooks: bool = False

    def method(self, frame: Frame, call: Call) -> Value | None:
        call.method = last_name(call.node.func)
        state = Loaded("django", frame.place(call.node), self.model)
        frame.emit(Write(state, HAS_HOOKS if self.has_hooks else ""), call.node, Value(call.origins()), call)
        frame.emit(BLOCKS, call.node, NOTHING)
        return NOTHING


def _by_its_use(frame: Frame, call: Call) -> Value | None:
    """A method that only a queryset has shows that its receiver is one."""
    if call.method in ("filter", "exclude") and (
        not (call.keywords or call.more_keywords) or not frame.imports("django", "rest_framework")
    ):
        return None
    if call.method == "annotate" and not frame.imports("django"):
        return None
    state = Loaded("django", frame.place(call.node), "row", frozenset({(EVERYTHING,)}))
    result = QuerySet(None, state, is_filtered=True).method(frame, call)
    if result and call.method == "values_list":
        return result.with_origins(merge(stored_data(frame, call), result.origins))
    return result


def _saved_by_its_use(frame: Frame, call: Call) -> Value | None:
    if "update_fields" in call.keywords or (
        len(call.inputs()) == ("using" in call.keywords) and frame.imports("django") and call.receiver
    ):
        holder = dotted(getattr(call.node.func, "value", call.node))
        if holder and not any(word in holder.lower() for word in ("form", "serializer", "file", "image", "session")):
            return Saving("row").method(frame, call)
    return None


def _get_or_404(frame: Frame, call: Call) -> Value:
    source = call.first.type
    model = source if isinstance(source, Class) else source.model if isinstance(source, QuerySet) else None
    state = Loaded("django", frame.place(call.node), model.name if model else "row")
    frame.emit(Query(state), call.node, Value(call.origins()), call)
    return row_of(
        model, alone(source.state.relations) if isinstance(source, QuerySet) else None, stored_data(frame, call)
    )


@record
class Pages(Modelled):
    """A paginator. Its value's element is the rows."""

    def method(self, frame: Frame, call: Call) -> Value | None:
        rows = (call.receiver or NOTHING).element
        if rows is None or call.method not in ("page", "get_page"):
            return None
        return rows.with_item(".object_list", rows)


def page_of(rows: Value) -> Value | None:
    if not isinstance(query := rows.type, QuerySet):
        return None
    return Value(
        rows.origins, Fetched("cached", query.state.place, query.model if query.has_rows else None, query.state)
    )


def _paginator(frame: Frame, call: Call) -> Value | None:
    page = page_of(call.argument(0, "object_list") or NOTHING)
    return page and Value(page.origins, Pages(), element=page)


DJANGO_ORM = Library(
    modules="django",
    aliases={
        "django.db.models.{query,expressions}": "django.db.models",
        "django.db.connection": "dbapi.format",
    },
    sinks=(Sink("sql", "django.db.models.RawSQL", "0 sql", advice=bind_advice("format"), detail="fragment"),),
    calls={
        f"*.{{{_SIGNS}}}": _by_its_use,
        "*.{save,delete}": _saved_by_its_use,
        "django.db.models.Prefetch": _prefetch,
        "django.db.models.prefetch_related_objects": _prefetch_objects,
        "django.core.paginator.Paginator": _paginator,
        "django.shortcuts.get_object_or_404": _get_or_404,
    },
    attribute=_attribute,
)

"""Django's querysets: what they have loaded, and when they run a query."""

from __future__ import annotations

import ast
from dataclasses import field, replace
from functools import partial

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Modelled,
    Place,
    Project,
    Routine,
    Sink,
    Value,
    Variable,
    call_method,
    derive,
    dotted,
    facts,
    last_name,
    merge,
    mutate,
    record,
)

from .databases import bind_advice
from .django_models import Relation, field_call, is_model, relation_of
from .rows import EVERYTHING, Fetched, LazyLoad, Loaded, Waste, first_read, row_of, stored_data

_NARROWS = frozenset({"filter", "exclude", "order_by", "annotate", "alias", "distinct", "reverse", "extra", "using"})
_NARROWS |= {"select_for_update", "union", "intersection", "difference", "raw", "select_related", "prefetch_related"}
_COLUMNS = frozenset({"values", "values_list", "dates", "datetimes"})
_ONE_ROW = frozenset({"get", "first", "last", "latest", "earliest"})
_READS = _ONE_ROW | {"count", "exists", "aggregate", "in_bulk", "contains"}
_WRITES = frozenset(
    {"create", "update", "delete", "get_or_create", "update_or_create", "add", "remove", "set", "clear"}
)
_BULK = frozenset({"bulk_create", "bulk_update"})
_SIGNS = "select_related,prefetch_related,values_list,get_or_create,update_or_create,annotate,filter,exclude"
_BLOCKS = Sink("blocking", "", detail="database")
_SQL = Sink("sql", "", advice="Write `%s` in the SQL and pass the values as `params`.", detail="django")


@record
class Count(Modelled):
    """The result of `count()`, which is wasted if only its truth is used."""

    place: Place = field(repr=False)

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how == "truth":
            frame.emit("waste", node, value, detail=Waste("django", "count", self.place))
        return None


@record
class QuerySet(Modelled):
    model: Class | None = field(repr=False)
    state: Loaded
    manager: Class | None = field(default=None, repr=False)
    """The project's own manager or queryset class, whose methods it has."""
    is_cached: bool = False
    """Whether its rows may have been prefetched."""
    lazy: LazyLoad | None = field(default=None, repr=False)
    """Set on a row's related manager that nothing prefetched."""
    has_rows: bool = True
    """False once it gives tuples or dicts."""
    is_filtered: bool = False

    def joined(self, other: Modelled) -> Modelled:
        if not isinstance(other, QuerySet):
            return self
        first = other if self.is_cached and not other.is_cached else self
        return replace(first, state=replace(first.state, relations=self.state.relations | other.state.relations))

    def _run(self, frame: Frame, value: Value, node: ast.expr, call: Call | None = None, kind: str = "query") -> None:
        if self.lazy and kind == "query":
            frame.emit("lazy-load", node, Value(value.origins), detail=self.lazy)
        elif not self.is_cached:
            frame.emit(kind, node, Value(call.origins() if call else value.origins), call, detail=self.state)
        if not self.is_cached and frame.awaited is not node:
            frame.emit("blocking", node, NOTHING, sink=_BLOCKS)

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how == "slice":
            return value._replace(type=self if self.is_cached else replace(self, lazy=None, is_filtered=True))
        if how not in ("iterate", "subscript", "list", "len", "truth", "contains"):
            return None
        self._run(frame, value, node)
        if not self.is_cached and how in ("len", "truth"):
            frame.emit("waste", node, value, detail=Waste("django", how, self.state.place))
        model = self.model if self.has_rows else None
        if model and how == "iterate" and not (self.is_cached or self.is_filtered or self.lazy):
            frame.emit("whole-table", node, value, detail=partial(_is_column, frame.project, model))
        if how == "list":
            orm = "cached" if self.is_cached else "django"
            return Value(value.origins, Fetched(orm, self.state.place, model, self.state))
        return row_of(model, self.state if how == "iterate" else None, derive(value.origins, "[]"))

    def attribute(self, frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
        return Value(type=self.model) if name == "model" and self.model else None

    def method(self, frame: Frame, call: Call) -> Value | None:
        receiver, name = call.receiver or NOTHING, call.method
        if name in ("raw", "extra"):
            texts = [call.first] if name == "raw" else [call.keywords.get(key, NOTHING) for key in ("where", "select")]
            for text in (part for value in texts for part in value.contents() or [value]):
                frame.emit("sql", call.node, text, call, _SQL)
        if not call.is_super and (own := self._own_method(frame, name)):
            result = call_method(frame, call, Routine.of(own), receiver)
            return (
                result._replace(type=result.type._placed(frame, call.node))
                if isinstance(result.type, QuerySet)
                else result
            )
        origins = merge(derive(receiver.origins, name), derive(call.origins(), "()", frozenset({facts.INDIRECT})))
        origins = tuple(origin for origin in origins if not origin.is_remote or origin.kind != "remote")
        fresh = replace(self, is_cached=False, lazy=None)
        if name in ("all", "get_queryset", "iterator", "aiterator"):
            return Value(origins, self._placed(frame, call.node) if name != "iterator" else fresh)
        if name == "none":
            return Value(origins, replace(self, is_cached=True, lazy=None))
        if name in _NARROWS or name in _COLUMNS or name in ("only", "defer"):
            return Value(origins, fresh._narrowed(frame, call))
        if name in _READS or (name[:1] == "a" and name[1:] in _READS):
            return self._read(frame, call, self if name.endswith(("count", "exists")) else fresh)
        if name in _WRITES or (name[:1] == "a" and name[1:] in _WRITES):
            fresh._run(frame, receiver, call.node, call, "write")
            return row_of(self.model if name == "create" else None, None, stored_data(frame, call))
        if name in _BULK or name.startswith("get_"):
            return Value(stored_data(frame, call))
        # A method out of sight may load anything.
        return Value(origins, replace(fresh, state=self._loading({(EVERYTHING,)}), is_filtered=True, is_cached=True))

    def _own_method(self, frame: Frame, name: str) -> Function | None:
        for class_ in _with_queryset_classes(frame, self.manager) if self.manager else ():
            if isinstance(found := frame.project.class_member(class_, name), Function):
                return found
        return None

    def _read(self, frame: Frame, call: Call, source: QuerySet) -> Value:
        source._run(frame, call.receiver or NOTHING, call.node, call)
        origins = stored_data(frame, call)
        if call.method == "count":
            return Value(
                derive(origins, "#", facts.HARMLESS), None if self.is_cached else Count(frame.place(call.node))
            )
        return row_of(self.model if call.method in _ONE_ROW and self.has_rows else None, None, origins)

    def _placed(self, frame: Frame, node: ast.expr) -> QuerySet:
        is_below = self.state.path and (self.is_cached or self.lazy)
        return self if is_below else replace(self, state=self.state.extended_to(frame.place(node)))

    def _loading(self, paths: set[tuple[str, ...]]) -> Loaded:
        return replace(self.state, relations=self.state.relations | paths)

    def _narrowed(self, frame: Frame, call: Call) -> QuerySet:
        state, name = self.state, call.method
        if state.path:
            # A new query on a relation starts afresh, whatever was prefetched.
            below = {
                path[len(state.path) :] for path in state.relations if path[:-1] == state.path and path[-1][0] == "^"
            }
            state = Loaded("django", frame.place(call.node), state.model, frozenset((path[0][1:],) for path in below))
        if name in ("select_related", "prefetch_related"):
            state = replace(state, relations=state.relations | _paths(call))
        elif name in ("only", "defer"):
            columns = {argument.text.partition("__")[0] for argument in call.arguments}
            if call.more_arguments or not all(argument.string for argument in call.arguments):
                state = replace(state, only=None, deferred=frozenset())
            else:
                state = (
                    replace(state, only=frozenset(columns))
                    if name == "only"
                    else replace(state, deferred=state.deferred | columns)
                )
        is_filtered = self.is_filtered or name in ("filter", "exclude", "raw", "extra")
        has_rows = self.has_rows and name not in _COLUMNS
        return replace(
            self, state=state.extended_to(frame.place(call.node)), has_rows=has_rows, is_filtered=is_filtered
        )


def _is_column(project: Project, model: Class, name: str) -> bool:
    return name in ("id", "pk") or any(field_call(project, model, each) for each in (name, name.removesuffix("_id")))


def _paths(call: Call, skip: int = 0) -> set[tuple[str, ...]]:
    if call.more_arguments or not call.arguments:
        return {(EVERYTHING,)}
    paths: set[tuple[str, ...]] = set()
    for argument in call.arguments[skip:]:
        lookup = argument.items[0] if argument.type == "django.db.models.Prefetch" and argument.items else argument
        path = tuple(lookup.text.split("__")) if lookup.string else (EVERYTHING,)
        inner = (argument.items or {}).get(1)
        if ".to_attr" not in (argument.items or {}):
            paths.add(path)
        if inner:
            below = inner.type.state.relations if isinstance(inner.type, QuerySet) else {(EVERYTHING,)}
            paths.update((*path, *rest) for rest in below)
    return paths


def _prefetch(frame: Frame, call: Call) -> Value:
    value = Value(type="django.db.models.Prefetch").with_item(0, call.argument(0, "lookup") or NOTHING)
    if queryset := call.argument(1, "queryset"):
        value = value.with_item(1, queryset)
    return value.with_item(".to_attr", NOTHING) if call.argument(2, "to_attr") else value


def _prefetch_objects(frame: Frame, call: Call) -> Value:
    rows = call.first.type
    if isinstance(rows, Fetched | QuerySet) and rows.state and call.node.args:
        state = replace(rows.state, relations=rows.state.relations | _paths(call, skip=1))
        mutate(frame, call.node.args[0], call.first._replace(type=replace(rows, state=state)))
    elif call.node.args:
        mutate(frame, call.node.args[0], Value(call.first.all_origins(), call.first.type))
    return NOTHING


def _with_queryset_classes(frame: Frame, manager: Class) -> list[Class]:
    """A manager class, and the queryset class that `from_queryset` gives it."""
    calls = [base for base in manager.node.bases if isinstance(base, ast.Call) and base.args]
    found = [frame.project.resolve(manager.module, call.args[0]) for call in calls]
    return [manager, *(class_ for class_ in found if isinstance(class_, Class))]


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
    value = Value(frame.unknown(node, "rows").origins, queryset)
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
        return manager_of(frame, None, name, node, holder if holder[:1].isupper() else "row")
    model = type_.class_ if isinstance(type_, Instance) else type_
    if not isinstance(model, Class) or name.startswith("__") or not is_model(frame.project, model):
        return None
    if not isinstance(type_, Instance):
        return manager_of(frame, model, name, node, model.name)
    if name in ("save", "delete") and not frame.project.class_member(model, name):
        return Value(value.origins, Saving(model.name))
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
            frame.emit("lazy-load", node, Value(value.origins), detail=LazyLoad(state, name, "", is_column=True))
    return None


def _follow(frame: Frame, row: Value, state: Loaded | None, relation: Relation, name: str, node: ast.expr) -> Value:
    origins = derive(row.origins, name)
    needs_type = state is not None or relation.is_many or frame.callee_owner is node or frame.is_root
    target = relation.model(frame.project) if needs_type else None
    lazy = None
    if state and not state.has(name) and not state.has(f"^{name}"):
        method = "select_related" if relation.is_joinable and not state.through_many else "prefetch_related"
        lazy = LazyLoad(state, name, f'.{method}("{"__".join((*state.path, name))}")')
    if not relation.is_many:
        if lazy and first_read(frame, row, name):
            frame.emit("lazy-load", node, Value(row.origins), detail=lazy)
        return row_of(target, state.below(name, not relation.is_joinable) if state and not lazy else None, origins)
    label = target.name if target else "row"
    if state:
        below = state.below(name, is_many=True)
        back = {(*below.path, f"^{relation.back}")} if relation.back else set()
        below = replace(below, relations=(below.relations | back | ({(EVERYTHING,)} if lazy else set())), model=label)
    else:
        below = Loaded("django", frame.place(node), label, frozenset({(relation.back or EVERYTHING,)}))
    # Of a row from out of sight, the relation may have been prefetched with anything below it.
    return Value(origins, QuerySet(target, below, None, lazy is None, lazy, is_filtered=True))


@record
class Saving(Modelled):
    """A row's own `save` or `delete`, where the model adds nothing to it."""

    model: str

    def method(self, frame: Frame, call: Call) -> Value | None:
        call.method = last_name(call.node.func)
        frame.emit(
            "write", call.node, Value(call.origins()), call, detail=Loaded("django", frame.place(call.node), self.model)
        )
        frame.emit("blocking", call.node, NOTHING, sink=_BLOCKS)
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
    return QuerySet(None, state, is_filtered=True).method(frame, call)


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
    frame.emit("query", call.node, Value(call.origins()), call, detail=state)
    return row_of(model, None, stored_data(frame, call))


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
        "django.shortcuts.get_object_or_404": _get_or_404,
    },
    attribute=_attribute,
)

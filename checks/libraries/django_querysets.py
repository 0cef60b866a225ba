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
    Modelled,
    Place,
    Project,
    Routine,
    Sink,
    Size,
    Source,
    Value,
    call_method,
    cut_to,
    derive,
    facts,
    record,
    slice_length,
)

from .database_operations import BY_ANY_FIELDS, HAS_HOOKS, LazyLoad, Query, Waste, WholeTable, Write
from .django_models import field_call, has_hooks
from .rows import (
    EVERYTHING,
    HANDFUL,
    ORDERED,
    RANGES,
    Fetched,
    Loaded,
    alone,
    is_a_batch,
    may_vary,
    refined_query,
    row_of,
    stored_data,
)

_NARROWS = frozenset({"filter", "exclude", "order_by", "annotate", "alias", "distinct", "reverse", "extra", "using"})
_NARROWS |= {"select_for_update", "union", "intersection", "difference", "raw", "select_related", "prefetch_related"}
_COLUMNS = frozenset({"values", "values_list", "dates", "datetimes"})
_ONE_ROW = frozenset({"get", "first", "last", "latest", "earliest"})
_READS = _ONE_ROW | {"count", "exists", "aggregate", "in_bulk", "contains"}
_WRITES = frozenset(
    {"create", "update", "delete", "get_or_create", "update_or_create", "add", "remove", "set", "clear"}
)
_RAW_PARTS = ("where", "select", "tables", "order_by")
_BULK = frozenset({"bulk_create", "bulk_update"})
BLOCKS = Sink("blocking", "", detail="database")
_SQL = Sink("sql", "", advice="Write `%s` in the SQL and pass the values as `params`.", detail="django")


@record
class Count(Modelled):
    """The result of `count()`, which is wasted if only its truth is used."""

    place: Place = field(repr=False)

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how == "truth":
            frame.emit(Waste("django", "count", self.place), node, value)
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
    is_evaluated: bool = False
    """Whether this very object has fetched its rows, which it keeps."""

    @property
    def is_a_selection(self) -> bool:
        return self.state.is_selected

    def joined(self, other: Modelled) -> Modelled:
        if not isinstance(other, QuerySet):
            return self
        first = other if self.is_cached and not other.is_cached else self
        relations, is_keyed = self.state.relations | other.state.relations, self.state.is_keyed and other.state.is_keyed
        return replace(first, state=replace(first.state, relations=relations, is_keyed=is_keyed))

    def _run(self, frame: Frame, value: Value, node: ast.expr, call: Call | None = None, writes: bool = False) -> None:
        if self.is_evaluated:
            return
        if self.lazy and not writes:
            frame.emit(self.lazy, node, Value(value.origins))
        elif not self.is_cached:
            state = _filtered(self.state, call) if call and call.method in ("get", "aget") else self.state
            operation = (Write if writes else Query)(state, state.obstacle, state.is_batch)
            if isinstance(operation, Query) and not self.is_filtered and call is None:
                operation = replace(operation, is_unfiltered=True)
            frame.emit(operation, node, Value(call.origins() if call else value.origins), call)
        if not self.is_cached and frame.awaited is not node:
            frame.emit(BLOCKS, node, NOTHING)

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how == "slice":
            size = cut_to(value.size, slice_length(frame, node), HANDFUL)
            return value._replace(
                type=self if self.is_cached else replace(self, lazy=None, is_filtered=True), size=size
            )
        if how not in ("iterate", "subscript", "list", "len", "truth", "contains"):
            return None
        self._run(frame, value, node)
        if how != "subscript" and isinstance(node, ast.Name) and frame.state.variables.get(node.id) is value:
            frame.state.variables[node.id] = value._replace(type=replace(self, is_evaluated=True))
        is_broad = how == "iterate" and not self.state.is_keyed and value.size >= Size.UNKNOWN
        if not (self.is_cached or self.is_evaluated) and (
            how in ("len", "truth") or (self.has_rows and self.model and (how == "contains" or is_broad))
        ):
            frame.emit(Waste("django", how, self.state.place), node, value)
        model = self.model if self.has_rows else None
        if model and how == "iterate" and not (self.is_cached or self.is_filtered or self.lazy):
            frame.emit(WholeTable(partial(_is_column, frame.project, model)), node, value)
        if how == "contains":
            return None
        if how == "list":
            orm = "cached" if self.is_cached else "django"
            return Value(value.origins, Fetched(orm, self.state.place, model, self.state), size=value.size)
        return row_of(model, self.state if how == "iterate" else None, derive(value.origins, "[]"))

    def attribute(self, frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
        return Value(type=self.model) if name == "model" and self.model else None

    def method(self, frame: Frame, call: Call) -> Value | None:
        receiver, name = call.receiver or NOTHING, call.method
        if name in ("raw", "extra"):
            texts = [call.first] if name == "raw" else [call.keywords.get(key, NOTHING) for key in _RAW_PARTS]
            for text in (part for value in texts for part in value.contents() or [value]):
                frame.emit(_SQL, call.node, text, call)
        if not call.is_super and (own := self._own_method(frame, name)):
            result = call_method(frame, call, Routine.of(own), receiver)
            return (
                result._replace(type=result.type._placed(frame, call.node))
                if isinstance(result.type, QuerySet)
                else result
            )
        origins = refined_query(call)
        origins = tuple(origin for origin in origins if not origin.is_remote or origin.source is Source.SLOT)
        fresh = replace(self, is_cached=False, lazy=None, is_evaluated=False)
        if name in ("all", "get_queryset", "iterator", "aiterator"):
            same = replace(self, is_evaluated=False)._placed(frame, call.node)
            return Value(origins, same if name != "iterator" else fresh, size=receiver.size)
        if name == "none":
            return Value(origins, replace(self, is_cached=True, lazy=None))
        if name in _NARROWS or name in _COLUMNS or name in ("only", "defer"):
            is_one_row = name == "filter" and not {"pk", "id"}.isdisjoint(call.keywords)
            size = max(it.size for it in (receiver, *call.arguments)) if name == "union" else receiver.size
            return Value(origins, fresh._narrowed(frame, call), size=Size.FEW if is_one_row else size)
        if name in _READS or (name[:1] == "a" and name[1:] in _READS):
            uses_the_cache = name.endswith(("count", "exists")) or (name == "first" and self._is_ordered(frame.project))
            source = self if uses_the_cache else fresh
            if name in ("first", "last") and any(it.endswith(RANGES) for it in self.state.lookups):
                source = source._hindered("It asks for the nearest row in a range, which `IN` cannot do for many.")
            elif name == "in_bulk":
                source = replace(fresh, state=replace(fresh.state, is_batch=True))
            return self._read(frame, call, source)
        if name in _WRITES or (name[:1] == "a" and name[1:] in _WRITES):
            if name == "create" and has_hooks(frame.project, self.model, "save"):
                fresh = fresh._hindered(HAS_HOOKS)
            elif name == "update" and _is_a_group(self.state) and any(map(may_vary, call.keywords.values())):
                fresh = fresh._hindered("Each pass gives a whole group of rows values of its own.")
            elif call.more_arguments:
                fresh = replace(fresh, state=replace(fresh.state, is_batch=True))
            fresh._run(frame, receiver, call.node, call, writes=True)
            return row_of(self.model if name == "create" else None, None, stored_data(frame, call))
        if name in _BULK or name.startswith("get_"):
            return Value(stored_data(frame, call))
        # A method out of sight may load anything.
        return Value(origins, replace(fresh, state=self._loading({(EVERYTHING,)}), is_filtered=True, is_cached=True))

    def _hindered(self, obstacle: str) -> QuerySet:
        return replace(self, state=replace(self.state, obstacle=obstacle))

    def _own_method(self, frame: Frame, name: str) -> Function | None:
        for class_ in _with_queryset_classes(frame, self.manager) if self.manager else ():
            if isinstance(found := frame.project.class_member(class_, name), Function):
                return found
        return None

    def _read(self, frame: Frame, call: Call, source: QuerySet) -> Value:
        source._run(frame, call.receiver or NOTHING, call.node, call)
        origins = stored_data(frame, call)
        if call.method == "count":
            is_cheap = self.is_cached or self.is_evaluated or not self.is_filtered or _has_a_key(self.state)
            return Value(derive(origins, "#", facts.HARMLESS), None if is_cheap else Count(frame.place(call.node)))
        model = self.model if call.method.removeprefix("a") in _ONE_ROW and self.has_rows else None
        return row_of(model, None if self.state.path else alone(self.state.relations), origins)

    def _is_ordered(self, project: Project) -> bool:
        """Otherwise `first` sorts by key, in a query of its own."""
        meta = project.class_member(self.model, "Meta") if self.model else None
        return self.state.has(ORDERED) or (isinstance(meta, Class) and bool(project.class_member(meta, "ordering")))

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
            kept_as = {it.items[".to_attr"].text for it in call.arguments if it.items and ".to_attr" in it.items}
            state = replace(state, relations=state.relations | loaded_paths(call), extras=state.extras | kept_as)
        elif name in ("filter", "exclude"):
            state = _filtered(state, call)
        elif name == "order_by":
            state = replace(state, relations=state.relations | {(ORDERED,)})
        elif name == "annotate":
            state = replace(state, extras=state.extras | set(call.keywords))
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


def _filtered(state: Loaded, call: Call) -> Loaded:
    groups = [it for it in call.node.keywords if it.arg and it.arg.endswith("__in")]
    is_batch = state.is_batch or any(is_a_batch(it.value, call.keywords[it.arg or ""]) for it in groups)
    obstacle = BY_ANY_FIELDS if call.more_keywords and not call.keywords else state.obstacle
    is_keyed = state.is_keyed or (call.method != "exclude" and not all(it.is_constant for it in call.inputs()))
    lookups = state.lookups.union(call.keywords)
    return replace(state, lookups=lookups, is_batch=is_batch, obstacle=obstacle, is_keyed=is_keyed)


def _has_a_key(state: Loaded) -> bool:
    """A filter by primary key matches only as many rows as it is given."""
    return not state.lookups.isdisjoint(("pk", "id", "pk__in", "id__in"))


def _is_a_group(state: Loaded) -> bool:
    return len(state.lookups) > 1 and not _has_a_key(state)


def _is_column(project: Project, model: Class, name: str) -> bool:
    return name in ("id", "pk") or any(field_call(project, model, each) for each in (name, name.removesuffix("_id")))


def loaded_paths(call: Call, skip: int = 0) -> set[tuple[str, ...]]:
    if call.more_arguments or not call.arguments:
        return {(EVERYTHING,)}
    paths: set[tuple[str, ...]] = set()
    for argument in call.arguments[skip:]:
        lookup = argument.items[0] if argument.type == "django.db.models.Prefetch" and argument.items else argument
        path = tuple(lookup.text.split("__")) if lookup.string else (EVERYTHING,)
        inner = (argument.items or {}).get(1)
        # With `to_attr`, the last relation's rows are kept under another name.
        paths.add(path[:-1] if ".to_attr" in (argument.items or {}) else path)
        if inner and ".to_attr" not in (argument.items or {}):
            below = inner.type.state.relations if isinstance(inner.type, QuerySet) else {(EVERYTHING,)}
            paths.update((*path, *rest) for rest in below)
    return paths - {()}


def _with_queryset_classes(frame: Frame, manager: Class) -> list[Class]:
    """A manager class, and the queryset class that `from_queryset` gives it."""
    calls = [base for base in manager.node.bases if isinstance(base, ast.Call) and base.args]
    found = [frame.project.resolve(manager.module, call.args[0]) for call in calls]
    return [manager, *(class_ for class_ in found if isinstance(class_, Class))]

"""SQLAlchemy in its 1.x and 2.x styles, Flask-SQLAlchemy and SQLModel."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import field, replace

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Instance,
    Library,
    Modelled,
    Models,
    Sink,
    Size,
    Source,
    Value,
    cut_to,
    derive,
    dotted,
    last_name,
    looks_like_sql,
    made_safe,
    merge,
    origins_of,
    record,
    slice_length,
)

from . import database_operations as operations
from .database_operations import BY_ANY_FIELDS, Commit, LazyLoad, WholeTable, Write
from .databases import run_sql
from .rows import (
    EVERYTHING,
    HANDFUL,
    Fetched,
    Loaded,
    first_read,
    is_a_batch,
    may_vary,
    refined_query,
    row_of,
    stored_data,
)
from .sqlalchemy_models import Relationship, declaration, is_mapped, relationship_of

_ONE_ROW = frozenset({"first", "one", "one_or_none", "get", "get_or_404", "first_or_404", "scalar", "scalar_one"})
_ONE_ROW |= {"scalar_one_or_none", "fetchone"}
_LOADERS = frozenset(
    {"joinedload", "selectinload", "subqueryload", "contains_eager", "immediateload", "noload", "raiseload"}
)
_LOADERS |= {"joinedload_all", "subqueryload_all"}
_OPTIONS = _LOADERS | {"lazyload", "defaultload", "load_only", "defer", "undefer", "undefer_group"}
_RESHAPES = frozenset(
    {"with_entities", "with_only_columns", "values", "mappings", "subquery", "exists", "cte", "label"}
)
_NARROWS = frozenset({"filter", "filter_by", "where", "limit", "having", "join", "with_parent", "slice"})
_BLOCKS = Sink("blocking", "", detail="database")
_STAGES = Sink("effect", "", detail="staging")
_SESSION = "sqlalchemy.orm.Session"


@record
class Attribute(Modelled):
    """`Book.author`, as an argument of a loader option."""

    name: str


@record
class Options(Modelled):
    loaded: frozenset[tuple[str, ...]] = frozenset()
    path: tuple[str, ...] = ()
    only: frozenset[str] | None = None
    deferred: frozenset[str] = frozenset()

    def method(self, frame: Frame, call: Call) -> Value | None:
        names = [it.type.name if isinstance(it.type, Attribute) else it.string or EVERYTHING for it in call.arguments]
        names += [EVERYTHING] if call.more_arguments else []
        if call.method == "options":
            inner = (it.type.loaded if isinstance(it.type, Options) else {(EVERYTHING,)} for it in call.inputs())
            return Value(type=replace(self, loaded=self.loaded | {self.path + rest for each in inner for rest in each}))
        if call.method in ("load_only", "defer") and not self.path and EVERYTHING not in names:
            columns = frozenset(names)
            return Value(
                type=replace(self, only=columns) if call.method == "load_only" else replace(self, deferred=columns)
            )
        if call.method not in _LOADERS | {"lazyload", "defaultload"}:
            return Value(type=replace(self, loaded=self.loaded | {(name,) for name in names if not self.path}))
        path = (*self.path, *(part for name in names for part in name.split(".")))
        return Value(type=replace(self, path=path, loaded=self.loaded | ({path} if call.method in _LOADERS else set())))


@record
class Query(Modelled):
    model: Class | None = field(repr=False)
    state: Loaded
    stage: str = "query"
    """A `query` runs when it is used, a `statement` or `change` when a session is given it, and a `result` has run."""
    is_filtered: bool = False

    @property
    def is_a_selection(self) -> bool:
        return self.state.is_selected

    def joined(self, other: Modelled) -> Modelled:
        if not isinstance(other, Query):
            return self
        return replace(self, state=replace(self.state, relations=self.state.relations | other.state.relations))

    def run(self, frame: Frame, node: ast.expr, value: Value, call: Call | None = None, writes: bool = False) -> None:
        operation = (Write if writes else operations.Query)(self.state, self.state.obstacle, self.state.is_batch)
        if isinstance(operation, operations.Query) and not self.is_filtered and not (call and call.method in _ONE_ROW):
            operation = replace(operation, is_unfiltered=self.model is not None)
        frame.emit(operation, node, Value(call.origins() if call else value.origins), call)
        if not (call and call.awaited) and (self.stage == "query" or (call and call.name.startswith(_SESSION))):
            frame.emit(_BLOCKS, node, NOTHING)

    def _fetched(self) -> Fetched:
        return Fetched("sqlalchemy", self.state.place, self.model, self.state, self.is_filtered)

    def _note_whole_table(self, frame: Frame, node: ast.expr, value: Value) -> None:
        if model := self.model:
            frame.emit(WholeTable(lambda name: bool(declaration(frame.project, model, name))), node, value)

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how not in ("iterate", "list", "subscript", "slice") or self.stage == "statement":
            return None
        if self.stage == "query":
            self.run(frame, node, value)
        if how in ("list", "slice"):
            return Value(value.origins, self._fetched(), size=cut_to(value.size, slice_length(frame, node), HANDFUL))
        if how == "iterate" and not self.is_filtered:
            self._note_whole_table(frame, node, value)
        return row_of(self.model, self.state if how == "iterate" else None, derive(value.origins, "[]"))

    def method(self, frame: Frame, call: Call) -> Value | None:
        name, receiver = call.method, call.receiver or NOTHING
        is_terminal = name in _ONE_ROW or name in ("all", "fetchall", "count", "paginate", "update", "delete")
        if is_terminal and self.stage == "query":
            self.run(frame, call.node, receiver, call, writes=name in ("update", "delete"))
        if is_terminal and self.stage != "statement":
            origins = stored_data(frame, call)
            if name in ("all", "fetchall"):
                if not self.is_filtered:
                    self._note_whole_table(frame, call.node, receiver)
                return Value(origins, self._fetched(), size=receiver.size)
            if name == "paginate":
                size = cut_to(receiver.size, call.constant(1, "per_page"), HANDFUL)
                page = Value(origins, Fetched("cached", self.state.place, self.model, self.state), size=size)
                return Value(origins).with_item(".items", page)
            return row_of(self.model if name in _ONE_ROW else None, None, origins)
        origins = refined_query(call)
        state = self.state if self.stage == "result" else self.state.extended_to(frame.place(call.node))
        if name == "options":
            state = _with_options(state, call)
        elif name in ("filter", "filter_by", "where"):
            state = replace(
                state, relations=state.relations | {(f"={it}",) for it in _pinned(frame, call, state.model)}
            )
            is_keyed = state.is_keyed or any(it.source is not Source.UNKNOWN for it in origins_of(call.inputs()))
            state = replace(state, is_batch=state.is_batch or _takes_a_batch(frame, call), is_keyed=is_keyed)
            state = replace(state, obstacle=BY_ANY_FIELDS) if call.more_keywords and not call.keywords else state
        elif name == "offset" and may_vary(call.first):
            state = replace(state, is_batch=True)
        size = cut_to(receiver.size, call.first.constant, HANDFUL) if name == "limit" else receiver.size
        model = None if name in _RESHAPES else self.model
        return Value(origins, Query(model, state, self.stage, self.is_filtered or name in _NARROWS), size=size)


def _takes_a_batch(frame: Frame, call: Call) -> bool:
    tests = (it for it in call.node.args if isinstance(it, ast.Call) and last_name(it) == "in_" and it.args)
    return any(is_a_batch(test.args[0], frame.quietly(test.args[0])) for test in tests)


def _is_unique(frame: Frame, column: ast.expr) -> bool:
    model = frame.project.resolve(frame.module, column.value) if isinstance(column, ast.Attribute) else None
    declared = frame.engine.fact(Models).field(model, last_name(column)) if isinstance(model, Class) else None
    return declared is not None and declared.is_unique


def _pinned(frame: Frame, call: Call, model: str) -> Iterator[str]:
    """The relations that a filter fixes to one row, which the session then loads only once."""
    yield from (name.removesuffix("_id") for name in call.keywords)
    for test in call.node.args:
        if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
            continue
        owner, _, column = dotted(test.left).rpartition(".")
        if dotted(test.comparators[0])[:1].isupper():
            continue  # A join's condition.
        if owner == model:
            yield column.removesuffix("_id")
        elif column in ("id", "uuid") or column.endswith("_id") or _is_unique(frame, test.left):
            yield owner.lower()


def _with_options(state: Loaded, call: Call) -> Loaded:
    for option in (argument.type for argument in call.inputs()):
        if not isinstance(option, Options):
            return replace(state, relations=frozenset({(EVERYTHING,)}), only=None)
        only = (state.only or frozenset()) | option.only if option.only is not None else state.only
        state = replace(
            state, relations=state.relations | option.loaded, only=only, deferred=state.deferred | option.deferred
        )
    return state


def _mapped(frame: Frame, value: Value) -> Class | None:
    return value.type if isinstance(value.type, Class) and is_mapped(frame.project, value.type) else None


def _start(
    frame: Frame,
    node: ast.expr,
    model: Class | None,
    stage: str,
    origins: Value = NOTHING,
    beside: Sequence[Value] = (),
) -> Value:
    """The rows of the models that are selected `beside` the first are in the session already."""
    present = frozenset((f"={other.name.lower()}",) for value in beside if (other := _mapped(frame, value)))
    state = Loaded("sqlalchemy", frame.place(node), model.name if model else "row", present)
    return Value(
        merge(frame.unknown(node, "rows", Source.ROW).origins, [it for it in origins.origins if not it.is_data]),
        Query(model, state, stage),
    )


def _query(frame: Frame, call: Call) -> Value | None:
    model = _mapped(frame, call.first)
    is_session = call.name or "session" in last_name(getattr(call.node.func, "value", call.node)).lower()
    if model is None and not isinstance(call.first.type, Attribute) and not (is_session and not call.first.text):
        return None
    return _start(frame, call.node, model, "query", Value(call.origins()), call.arguments[1:])


def _select(frame: Frame, call: Call) -> Value:
    return _start(frame, call.node, _mapped(frame, call.first), "statement", Value(call.origins()), call.arguments[1:])


def _change(frame: Frame, call: Call) -> Value:
    return _start(frame, call.node, None, "change", Value(call.origins()))


def _any_select(frame: Frame, call: Call) -> Value | None:
    if not call.inputs() and call.receiver and call.receiver.is_remote:
        return made_safe(call.receiver, frozenset({"sql"}))  # `table.select()` binds whatever it is given.
    return _select(frame, call) if _mapped(frame, call.first) else None


def _waits_itself(frame: Frame, call: Call) -> bool:
    """A session of no known type is not asynchronous if its result is used on the spot, as in `execute(...).all()`."""
    is_a_statement = isinstance(call.first.type, Query)
    if call.awaited or call.name.startswith(_SESSION):
        return not call.awaited and not is_a_statement  # Running a statement tells of it.
    if call.name or not (is_a_statement or call.first.name == "sqlalchemy.TextClause"):
        return False
    return isinstance(next(iter(frame.place(call.node).parents()), None), ast.Attribute | ast.Expr | ast.For)


def _execute(frame: Frame, call: Call) -> Value | None:
    statement = call.first.type
    if _waits_itself(frame, call):
        frame.emit(_BLOCKS, call.node, NOTHING)
    if not isinstance(statement, Query):
        is_text = call.first.name == "sqlalchemy.TextClause" or looks_like_sql(call.first.text)
        return run_sql(frame, call) if is_text or call.name.startswith(("sqlalchemy", "dbapi")) else None
    is_batch = statement.stage == "change" and len(call.arguments) > 1
    if not is_batch:
        statement.run(frame, call.node, call.first, call, writes=statement.stage == "change")
    if call.method == "scalar":
        return row_of(statement.model, None, stored_data(frame, call))
    return Value(stored_data(frame, call), replace(statement, stage="result"), size=call.first.size)


def _get(frame: Frame, call: Call) -> Value | None:
    if len(call.arguments) != 2 or not (model := _mapped(frame, call.first)):
        return None
    Query(model, Loaded("sqlalchemy", frame.place(call.node), model.name), "statement").run(
        frame, call.node, NOTHING, call
    )
    return row_of(model, None, stored_data(frame, call))


def _commit(frame: Frame, call: Call) -> Value | None:
    if not call.name and not last_name(getattr(call.node.func, "value", call.node)).endswith("session"):
        return None
    if call.method == "commit":
        frame.emit(Commit(), call.node, NOTHING, call)
    if not call.awaited and call.name.startswith(_SESSION):
        frame.emit(_BLOCKS, call.node, NOTHING)
    return NOTHING


def _add(frame: Frame, call: Call) -> Value | None:
    row = call.first.type
    if call.name.startswith("sqlalchemy") or (isinstance(row, Instance) and is_mapped(frame.project, row.class_)):
        frame.emit(_STAGES, call.node, NOTHING, call)
    return None


def _text(frame: Frame, call: Call) -> Value:
    """The text is judged here, where it becomes SQL, and so not again where it runs."""
    return Value(derive(call.first.origins, "text", frozenset({"sql"})), "sqlalchemy.TextClause", text=call.first.text)


def _attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value | None:
    type_ = value.type
    if type_ is None:
        holder = last_name(getattr(node, "value", node))
        is_query = name == "query" and (holder[:1].isupper() and not holder.isupper()) and frame.callee_owner is node
        return _start(frame, node, None, "query") if is_query else None
    model = type_.class_ if isinstance(type_, Instance) else type_
    if not isinstance(model, Class) or name.startswith("__") or not is_mapped(frame.project, model):
        return None
    if name == "query":
        return _start(frame, node, model, "query")
    if not isinstance(type_, Instance):
        is_mapped_name = declaration(frame.project, model, name) or not frame.project.class_member(model, name)
        return Value(type=Attribute(name)) if is_mapped_name and frame.callee is not node else None
    frame.note_read(value, name)
    state = type_.state if isinstance(type_.state, Loaded) else None
    if state is None and not frame.project.class_member(model, name) and frame.callee_owner is not node:
        return None
    if relationship := relationship_of(frame.project, model, name):
        return _follow(frame, value, state, relationship, name, node)
    declared = declaration(frame.project, model, name)
    if state and declared and not state.has(name) and not any(it.arg == "primary_key" for it in declared[1].keywords):
        is_deferred = state.lacks_column(name) or last_name(declared[1]) == "deferred"
        if (
            is_deferred
            and last_name(declared[1]) in ("Column", "mapped_column", "deferred")
            and first_read(frame, value, name)
        ):
            frame.emit(LazyLoad(state, name, "", is_column=True), node, Value(value.origins))
    return None


def _follow(frame: Frame, row: Value, state: Loaded | None, link: Relationship, name: str, node: ast.expr) -> Value:
    origins = derive(row.origins, name)
    if link.lazy in ("dynamic", "write_only"):
        return Value(
            origins,
            Query(
                link.target,
                Loaded("sqlalchemy", frame.place(node), link.target.name if link.target else "row"),
                is_filtered=True,
            ),
            size=Size.CHILDREN,
        )
    is_lazy = state and not link.is_eager and not state.has(name) and not state.has(f"^{name}")
    names = (name, link.target.name.lower()) if link.target else (name,)
    is_shared = state and not link.is_many and any(state.has(f"={it}") for it in names)
    if state and is_lazy and not is_shared and first_read(frame, row, name):
        loader = "selectinload" if link.is_many else "joinedload"
        mend = "" if state.path else f".options({loader}({state.model}.{name}))"
        shared = None if link.is_many else link.target
        frame.emit(LazyLoad(state, name, mend, (f"sqlalchemy.orm.{loader}",), shared=shared), node, Value(row.origins))
    below = state.below(name, link.is_many) if state and not is_lazy else None
    if below and link.back and link.is_many:
        below = replace(below, relations=below.relations | {(*below.path, f"^{link.back}")})
    if link.is_many:
        return Value(origins, Fetched("cached", frame.place(node), link.target, below), size=Size.CHILDREN)
    return row_of(link.target, below, origins)


_BIND = 'Write `:name` in the text and pass the value apart: `execute(text("... = :name"), {"name": value})`.'
_RUNS = "execute,scalars,scalar,exec"
SQLALCHEMY = Library(
    modules="sqlalchemy sqlmodel flask_sqlalchemy",
    conventions={"class attribute": "__tablename__ __table__", "store hook": "validates", "type wrapper": "Mapped"},
    aliases={
        "sqlalchemy.{sql,sql.expression,future} sqlmodel": "sqlalchemy",
        "sqlalchemy.{Session,orm.session.Session,orm.scoped_session} flask_sqlalchemy.SQLAlchemy.session": _SESSION,
        "flask_sqlalchemy.SQLAlchemy.text": "sqlalchemy.text",
        "flask_sqlalchemy.SQLAlchemy.select": "sqlalchemy.select",
        "sqlalchemy.ext.asyncio.AsyncConnection": "sqlalchemy.ext.asyncio.AsyncSession",
    },
    returns={"sqlalchemy.orm.sessionmaker sqlalchemy.orm.scoped_session": _SESSION},
    sinks=(
        Sink("sql", "sqlalchemy.{text,literal_column,DDL}", "0 text", advice=_BIND, detail="fragment"),
        Sink("sql", f"{_SESSION}.execute sqlalchemy.ext.asyncio.AsyncSession.execute", "0 statement", advice=_BIND),
    ),
    calls={
        "sqlalchemy.text": _text,
        "sqlalchemy.TextClause.{bindparams,columns}": lambda frame, call: call.receiver,
        "sqlalchemy.select": _select,
        "sqlalchemy.{insert,update,delete}": _change,
        "*.select": _any_select,
        f"{_SESSION}.query *.query": _query,
        f"{{{_SESSION},sqlalchemy.ext.asyncio.AsyncSession,*}}.{{{_RUNS}}}": _execute,
        f"{{{_SESSION},sqlalchemy.ext.asyncio.AsyncSession,*}}.get": _get,
        f"{_SESSION}.{{commit,flush,refresh}} {{sqlalchemy.ext.asyncio.AsyncSession,*}}.commit": _commit,
        f"{{{_SESSION},sqlalchemy.ext.asyncio.AsyncSession}}.{{add,add_all,merge,delete}} *.add": _add,
        "{sqlalchemy.orm,*}.{" + ",".join(sorted(_OPTIONS)) + "}": lambda frame, call: Options().method(frame, call),
    },
    attribute=_attribute,
)

"""What the database tables share: result sets, rows, and what has been loaded with them."""

from __future__ import annotations

import ast
from dataclasses import field, replace

from review_agent.rule.tables import (
    Call,
    Class,
    Frame,
    Instance,
    Modelled,
    Origins,
    Place,
    Shift,
    Size,
    Source,
    Value,
    cut_to,
    derive,
    facts,
    merge,
    origins_of,
    record,
    slice_length,
)

from .database_operations import Waste

EVERYTHING = "*"
"""Among loaded relations: options that cannot be read, which may load anything."""
ORDERED = "~"
RANGES = ("__gt", "__gte", "__lt", "__lte")
HANDFUL = 10
"""A query for each of so few rows is not worth a comment."""


@record
class Loaded:
    """The state of a row that is one of many: where they were queried, and what came with them."""

    orm: str
    place: Place = field(repr=False)
    model: str
    relations: frozenset[tuple[str, ...]] = frozenset()
    """A last step may be `^name`, the way back to a parent; `=name`, fixed by a filter; or `ORDERED`."""
    only: frozenset[str] | None = None
    deferred: frozenset[str] = frozenset()
    path: tuple[str, ...] = ()
    """The relations that lead from the queried rows to this one."""
    through_many: bool = False
    extras: frozenset[str] = frozenset()
    """The attributes that the query adds to each row, such as annotations."""
    obstacle: str = ""
    """Why no single statement could stand in for this one, run for each item."""
    is_batch: bool = False
    """Whether a filter takes a group of keys that differs from pass to pass."""
    lookups: frozenset[str] = frozenset()
    """The keywords of its filters, such as `pk` and `start__lte`."""
    is_keyed: bool = False
    """Whether a filter picks the rows by a value from elsewhere, as `owner=user` does and `is_active=True` does not."""

    @property
    def is_selected(self) -> bool:
        """Whether a value picks the rows. A bound, as in `date__lt=today`, may leave most of the table."""
        return self.is_keyed and not any(it.endswith(RANGES) for it in self.lookups)

    @property
    def is_picked(self) -> bool:
        """Whether a filter lists the rows' keys, as a bulk action on ticked rows does."""
        return not self.lookups.isdisjoint(("pk__in", "id__in"))

    def has(self, name: str) -> bool:
        wanted = (*self.path, name)
        return any(found[: len(wanted)] == wanted or EVERYTHING in found for found in self.relations)

    def lacks_column(self, name: str) -> bool:
        return not self.path and (name in self.deferred or (self.only is not None and name not in self.only))

    def extended_to(self, place: Place) -> Loaded:
        """The place grows along the chain of calls that starts the query, where a mend holds for every later use."""
        first, node = self.place.node, place.node
        is_same_chain = place.module is self.place.module and (first.lineno, first.col_offset) == (
            node.lineno,
            node.col_offset,
        )
        return replace(self, place=place) if is_same_chain else self

    def below(self, name: str, is_many: bool) -> Loaded:
        return replace(self, path=(*self.path, name), through_many=self.through_many or is_many)


@record
class Alone:
    """The state of a row that was fetched by itself: the relations that came with it."""

    relations: frozenset[tuple[str, ...]]

    def below(self, name: str) -> frozenset[tuple[str, ...]]:
        return frozenset(
            path if path[0] == EVERYTHING else path[1:]
            for path in self.relations
            if path[0] == EVERYTHING or (path[0] == name and path[1:])
        )


def alone(relations: frozenset[tuple[str, ...]]) -> Alone | None:
    """Only what was loaded below a relation can spare a loop its queries."""
    deep = frozenset(path for path in relations if len(path) > 1 or EVERYTHING in path)
    return Alone(deep) if deep else None


def stored_data(frame: Frame, call: Call) -> Origins:
    """What a query gives is not what went into it, but it changes with the same loops.

    A row that the principal alone picks out, as in `User.query.get(session["user_id"])`, is the principal's.
    """
    given = call.origins()
    loops = [origin for origin in given if origin.source is Source.LOOP]
    keys = [origin for origin in given if origin.is_data and origin.source not in (Source.ROW, Source.UNKNOWN)]
    own = derive(tuple(keys), "row") if all(origin.source is Source.PRINCIPAL for origin in keys) else ()
    return merge(frame.unknown(call.node, "rows", Source.ROW).origins, own, loops)


def refined_query(call: Call) -> Origins:
    """The origins of `query.filter(...)`: the query's own, once each, and those of the arguments."""
    given = derive(origins_of(call.inputs()), "()", frozenset({facts.INDIRECT}))
    return merge(derive(call.receiver.origins if call.receiver else (), call.method), given)


def may_vary(value: Value) -> bool:
    """Whether it is a loop's item, or is all that a caller passes for a parameter."""
    return any(it.source is Source.LOOP or (it.source is Source.SLOT and not it.path) for it in value.all_origins())


def is_a_batch(node: ast.expr, keys: Value) -> bool:
    """`batch` and `keys[start:end]` are groups of the items. `item.tags` is something that one item has."""
    is_a_slice = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)
    return is_a_slice or (isinstance(node, ast.Name | ast.ListComp) and may_vary(keys))


def first_read(frame: Frame, row: Value, name: str) -> bool:
    """Whether a row's relation is read for the first time on this path. An ORM keeps what it has loaded."""
    keys = [origin.key for origin in derive(row.origins, name) if origin.source is not Source.LOOP]
    if any(facts.LOADED in frame.state.known.get(each, ()) for each in keys):
        return False
    frame.learn(dict.fromkeys(keys, frozenset({facts.LOADED})))
    return True


def row_of(model: Class | None, state: Loaded | Alone | None, origins: Origins) -> Value:
    return Value(origins, Instance(model, state) if model else None)


@record
class Fetched(Modelled):
    """A list of rows that are in memory."""

    orm: str
    place: Place = field(repr=False)
    model: Class | None = field(default=None, repr=False)
    state: Loaded | None = None
    is_filtered: bool = False

    @property
    def is_a_selection(self) -> bool:
        return self.state is not None and self.state.is_selected

    def used(self, frame: Frame, value: Value, how: str, node: ast.expr) -> Value | None:
        if how == "contains" and self.orm != "cached":
            return Value(value.origins, "list", size=value.size if value.size < Size.UNKNOWN else Size.GROWS)
        if how in ("len", "truth") or (how == "subscript" and _takes_first(node)) or _takes_a_few(node, how):
            frame.emit(Waste(self.orm, how, self.place, self.is_filtered), node, value)
        if how == "iterate" and self.orm == "django" and self.model and self.state and not self.state.is_keyed:
            frame.emit(Waste(self.orm, how, self.place), node, value)
        if how == "slice":
            return value._replace(size=cut_to(value.size, slice_length(frame, node), HANDFUL))
        if how in ("iterate", "subscript"):
            return row_of(self.model, self.state if how == "iterate" else None, derive(value.origins, "[]"))
        return None

    def method(self, frame: Frame, call: Call) -> Value | None:
        if call.method == "pop" and call.first.constant == 0 and call.receiver:
            frame.emit(Shift(""), call.node, Value(call.receiver.origins, "list", size=Size.GROWS))
        return call.receiver if call.method in ("copy", "all", "unique") else None


def _takes_first(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant) and node.slice.value == 0


def _takes_a_few(node: ast.expr, how: str) -> bool:
    upper = getattr(getattr(node, "slice", None), "upper", None)
    return how == "slice" and upper is not None and not isinstance(upper, ast.UnaryOp)

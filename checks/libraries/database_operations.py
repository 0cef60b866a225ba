"""What the database tables tell the rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from review_agent.rule.tables import Class, Cost, Effect, LocalOperation, Operation, Place, record

if TYPE_CHECKING:
    from .rows import Loaded


OF_ANOTHER_TABLE = "Each pass may ask another table, so no single statement would do."
QUERY_CACHES = ("cachalot",)
"""Django applications that cache every query of the ORM."""
BY_ANY_FIELDS = "Its filter is put together for each item, so no single statement would do."
HAS_HOOKS = "The model does work of its own for each row, which a bulk statement would skip."
BULK_ADVICE = {
    "create": "Collect the objects and call `bulk_create` once, unless signal receivers must see each one.",
    "save": "Collect the objects and call `bulk_update` once, unless signal receivers must see each one.",
    "update": "Update all the rows with one `filter(pk__in=...).update(...)`, or with `bulk_update`.",
    "delete": "Delete all the rows with one `filter(pk__in=...).delete()`.",
    "add": "Pass all the objects to one `add(*objects)`.",
    "execute": "Collect the parameters and call `executemany` once.",
}
"""By the method that writes one row."""
_BATCH_ADVICE = {
    "django": "Query once before the loop with `filter(...__in=keys)`, `in_bulk(keys)` or a filtered `Prefetch`.",
    "sqlalchemy": "Query once before the loop with `.where(column.in_(keys))` or a join, and group the rows by key.",
}
_ANNOTATE = "Compute it for all rows in the outer query, with `annotate(Count(...))` or `annotate(Exists(...))`."


@record
class Query(Cost):
    rows: Loaded | None = None
    """None for raw SQL."""
    obstacle: str = ""
    """Why no single query could stand in for many of these, as a sentence."""
    is_batch: bool = False
    """Whether it asks for a whole group of keys, or for a page."""
    is_volatile: bool = False
    """Whether it answers differently each time, as a sequence does."""
    is_unfiltered: bool = False
    """Whether it reads a whole table."""

    @property
    def family(self) -> tuple[str, ...]:
        return ("Query", "unfiltered") if self.is_unfiltered else ("Query",)

    @property
    def effect(self) -> Effect:
        return "query"

    def batching_advice(self, method: str) -> str:
        orm = self.rows.orm if self.rows else ""
        if method == "prefetch_related_objects":
            return "Prefetch once before the loop, for the whole list."
        return (
            _ANNOTATE if orm == "django" and method in ("count", "exists", "aggregate") else _BATCH_ADVICE.get(orm, "")
        )


@record
class Write(Cost):
    rows: Loaded | None = None
    """None for raw SQL."""
    obstacle: str = ""
    """Why no bulk statement could stand in for many of these, as a sentence."""
    is_batch: bool = False

    @property
    def effect(self) -> Effect:
        return "write"


@record
class Commit(Cost):
    """A session's transaction is committed."""

    @property
    def effect(self) -> Effect:
        return "commit"


@record
class LazyLoad(Operation):
    """A relation or a deferred column of one row among many is read, which takes a query."""

    rows: Loaded
    name: str
    mend: str
    """The call to append to the query. Empty if there is none to give."""
    imports: tuple[str, ...] = ()
    is_column: bool = False
    shared: Class | None = None
    """The related model, if a session loads each of its rows only once however many rows point to it."""


@record
class Waste(LocalOperation):
    """Rows are loaded or counted, and less than that is used."""

    orm: str
    how: str
    query: Place
    is_filtered: bool = False


@record
class WholeTable(LocalOperation):
    """A loop runs over a table without a filter."""

    is_column: Callable[[str], bool]

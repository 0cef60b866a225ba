"""What the database tables tell the rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from review_agent.rule.tables import Cost, LocalOperation, Operation, Place, record

if TYPE_CHECKING:
    from .rows import Loaded


@record
class Query(Cost):
    rows: Loaded | None = None
    """None for raw SQL."""


@record
class Write(Cost):
    rows: Loaded | None = None
    """None for raw SQL."""


@record
class Commit(Cost):
    """A session's transaction is committed."""


@record
class LazyLoad(Operation):
    """A relation or a deferred column of one row among many is read, which takes a query."""

    rows: Loaded
    name: str
    mend: str
    """The call to append to the query. Empty if there is none to give."""
    imports: tuple[str, ...] = ()
    is_column: bool = False


@record
class Waste(LocalOperation):
    """Rows are loaded or counted, and less than that is used."""

    orm: str
    how: str
    query: Place


@record
class WholeTable(LocalOperation):
    """A loop runs over a table without a filter."""

    is_column: Callable[[str], bool]

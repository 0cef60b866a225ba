"""Word the relations that a loop reads from rows which were queried without them."""

from __future__ import annotations

from collections.abc import Sequence

from review_agent.rule import Loop, Mend, Pass, last_name

from ..libraries.database_operations import LazyLoad
from .loops import Repeat

_MOST_NAMED = 4


def report_lazy_loads(run: Pass, reads: Sequence[tuple[LazyLoad, Repeat]], doubt: str, querying: set[Loop]) -> None:
    """The reads of one query's rows. The query is the defect, and each relation is a route into it."""
    loads, places = [load for load, _ in reads], [repeat.event.place for _, repeat in reads]
    rows, first = loads[0].rows, reads[0][1]
    names = [f"`{'.'.join((*load.rows.path, load.name))}`" for load in loads]
    listed = ", ".join(names[:_MOST_NAMED]) + (f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED))
    message = f"One query per {rows.model}: {listed} {'is' if len(names) == 1 else 'are'} not loaded with the rows"
    query, calls = rows.place, "".join(load.mend for load in loads)
    where = f"{query.module.path}:{query.node.lineno}"
    advice = f"Add `{calls}` to the query at {where}." if calls else f"Load {listed} with the query at {where}."
    if rows.orm == "django" and all(last_name(place.node) in ("count", "exists") for place in places):
        advice = f"Compute it in the query at {where}, with `annotate(Count(...))` or `annotate(Exists(...))`."
    elif rows.orm == "admin":
        advice = "Name foreign keys in `list_select_related`, and prefetch or annotate the rest in `get_queryset`."
    imports = tuple(dict.fromkeys(name for load in loads for name in load.imports))
    mend = Mend("eager-load", query.site(), calls, imports) if all(load.mend for load in loads) else None
    steps = [place.step(f"reading `{load.name}` runs a query") for load, place in zip(loads, places, strict=True)]
    trace = [query.step("the rows are queried"), *first.trace(steps[0].note), *steps[1:]]
    # A helper's loop is one defect, however many callers hand it rows.
    is_shared = first.at != first.event.entry or any(repeat.loop in querying for _, repeat in reads)
    site, cause = query.site(), first.loop.place.site() if is_shared else None
    for place in places:
        run.report(site, message, advice=advice, trace=trace, source=place.site(), mend=mend, cause=cause, doubt=doubt)

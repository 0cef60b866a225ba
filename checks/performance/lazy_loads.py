"""Word the relations that a loop reads from rows which were queried without them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from review_agent.rule import Detection, Enclosing, Event, Mend, Operation, Rule, last_name

from .loops import trace_from

_MOST_NAMED = 4


def detections_for(rule: Rule, reads: Sequence[tuple[Event[Operation], Enclosing]]) -> Iterator[Detection]:
    """The reads of one query's rows. The query is the defect, and each relation is a route into it."""
    (first, enclosing), loads = reads[0], [event.detail for event, _ in reads]
    rows = loads[0].rows
    names = [f"`{'.'.join((*load.rows.path, load.name))}`" for load in loads]
    listed = ", ".join(names[:_MOST_NAMED]) + (f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED))
    message = f"One query per {rows.model}: {listed} {'is' if len(names) == 1 else 'are'} not loaded with the rows"
    query, calls = rows.place, "".join(load.mend for load in loads)
    where = f"{query.module.path}:{query.node.lineno}"
    advice = f"Add `{calls}` to the query at {where}." if calls else f"Load {listed} with the query at {where}."
    if rows.orm == "django" and all(last_name(event.place.node) in ("count", "exists") for event, _ in reads):
        advice = f"Compute it in the query at {where}, with `annotate(Count(...))` or `annotate(Exists(...))`."
    elif rows.orm == "admin":
        advice = "Name foreign keys in `list_select_related`, and prefetch or annotate the rest in `get_queryset`."
    imports = tuple(dict.fromkeys(name for load in loads for name in load.imports))
    mend = Mend("eager-load", query.site(), calls, imports) if all(load.mend for load in loads) else None
    steps = [event.place.step(f"reading `{event.detail.name}` runs a query") for event, _ in reads]
    start = query.step("the rows are queried")
    trace = (*trace_from(enclosing, first, steps[0].note, start), *steps[1:])
    for event, _ in reads:
        yield Detection(
            rule.id, rule.severity, query.site(), message, advice, trace=trace, source=event.place.site(), mend=mend
        )

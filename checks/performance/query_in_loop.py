from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.rule import (
    HOLE,
    Detection,
    Enclosing,
    Event,
    EventRule,
    Loop,
    Modelled,
    Operation,
    Place,
    Severity,
    Site,
    dotted,
    last_name,
    looks_like_sql,
    regex,
    statements,
)

from .examples import BOOKS
from .lazy_loads import detections_for
from .loops import calls_under, follows_rows, follows_the_input, item_name, trace_from, variables_of, varying_loop
from .passes import is_an_action, is_off_the_usual_path, is_on_some_passes, stores_each_item

_FURTHEST_HELPER = 3
_IN_ANOTHER_TABLE = regex(rf"""(?i)\bfrom ["'`\[]?{HOLE}["'`\]]?;?$""")
_A_RANGE = regex(r"__[gl]te?=")
_SLOWER = ("http", "process", "network", "sleep")


class QueryInLoop(EventRule):
    """A query for each row is quick with ten rows in a test and takes seconds with a thousand in production, since
    each one is a round trip to the database.

    Loops over batches, attempts or a few constants, loops that end after the query, cached lookups, error paths, and
    helpers that act on each item are left alone. A loop with several queries is one finding. It is `high` if it runs
    over rows, and otherwise `medium`, since it may be short.
    """

    id = "query-in-loop"
    category = "performance"
    severity = Severity.HIGH
    cwe = (1073,)
    summary = "A loop runs one database query per item"
    advice = "Fetch what the loop needs in one query before it, with `IN` or a join, and look it up in a dictionary."
    events = ("query", "lazy-load", "write", "blocking")
    fires = (
        BOOKS
        + """
        def names():
            return [book.author.name for book in Book.objects.all()]  # fires
        """,
        """
        def totals(connection, orders):
            for order in orders:
                yield connection.execute("SELECT sum(price) FROM items WHERE order_id = ?", (order,))  # fires
        """,
    )
    silent = (
        BOOKS
        + """
        def names():
            return [(book.author_id, book.author.name) for book in Book.objects.select_related("author")]
        """,
    )

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        """Beside a request per item, or a write, one more query is not what costs."""
        slow = {it.loop.node for event in events for it in event.loops if event.sink and event.sink.detail in _SLOWER}
        writers = {it.at for event in events if event.kind == "write" for it in event.loops if it.at != event.place}
        written = {it.loop.node for event in events if event.kind == "write" for it in event.loops}
        reads: dict[Place, dict[tuple[str, ...], tuple[Event[Operation], Enclosing]]] = {}
        first_queries: dict[ast.AST, Site] = {}
        for event in events:
            enclosing = varying_loop(event) if event.kind in ("query", "lazy-load") else None
            if enclosing is None or enclosing.loop.node in slow or enclosing.at in writers:
                continue
            if is_off_the_usual_path(event, enclosing):
                continue
            if enclosing.at != event.place and is_an_action(enclosing.at, enclosing.loop):
                continue
            if event.kind == "lazy-load":
                rows = event.detail.rows
                reads.setdefault(rows.place, {}).setdefault((*rows.path, event.detail.name), (event, enclosing))
                continue
            if enclosing.loop.node in written and not (follows_rows(enclosing.loop) and enclosing.at == event.place):
                continue
            # A loop with several queries is one defect, and each further query is a route into it.
            for found in self.check_event(event):
                first = first_queries.setdefault(enclosing.loop.node, found.site)
                yield found if first == found.site else replace(found, site=first, source=found.site)
        for by_relation in reads.values():
            yield from detections_for(self, list(by_relation.values()))

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        enclosing = varying_loop(event)
        if enclosing is None or _asks_for_a_batch(event, enclosing.loop) or _is_far_from_rows(event, enclosing):
            return
        if _can_be_batched(event, enclosing) and _is_by_a_key(event):
            message = f"One query per {item_name(enclosing.loop)}"
            trace = trace_from(enclosing, event, "a query runs")
            severity = self.severity if follows_rows(enclosing.loop) else Severity.MEDIUM
            yield Detection(self.id, severity, enclosing.at.site(), message, _batching_advice(event), trace=trace)


def _can_be_batched(event: Event[Operation], enclosing: Enclosing) -> bool:
    """The less sure it is that a loop is long, the nearer its query must be, and the less else it may do."""
    loop, depth = enclosing.loop, len(calls_under(enclosing, event))
    if follows_rows(loop):
        return depth == 0 or not stores_each_item(loop)
    if stores_each_item(loop) or is_on_some_passes(enclosing.at, loop):
        return False
    return depth == 0 or (depth <= _FURTHEST_HELPER and follows_the_input(loop))


def _is_by_a_key(event: Event[Operation]) -> bool:
    """`IN` stands in for no lookup by arbitrary fields, for the nearest in a range, or in a table of its own."""
    node = event.place.node
    if isinstance(node, ast.Call) and not node.args and node.keywords and all(map(_is_unnamed, node.keywords)):
        return False
    if event.detail == "sql":
        return not (event.call and _IN_ANOTHER_TABLE.search(event.call.first.text))
    takes_one = isinstance(node, ast.Subscript) or last_name(node) in ("first", "last")
    return not (takes_one and event.chain and _A_RANGE.search(_whole_query(event.place)))


def _is_unnamed(keyword: ast.keyword) -> bool:
    keys = keyword.value.keys if isinstance(keyword.value, ast.Dict) else [None]
    return keyword.arg is None and not all(isinstance(key, ast.Constant) for key in keys)


def _whole_query(place: Place) -> str:
    """Its text, with that of the earlier assignments that it is built from."""
    parts: list[ast.AST] = [place.node]
    earlier = [it for it in statements(place.function.node) if isinstance(it, ast.Assign)] if place.function else []
    for assignment in sorted(earlier, key=lambda it: -it.lineno):
        used = {dotted(node) for part in parts for node in ast.walk(part)} - {""}
        if assignment.lineno < place.node.lineno and not used.isdisjoint(map(dotted, assignment.targets)):
            parts.append(assignment.value)
    return " ".join(map(ast.unparse, parts))


def _is_far_from_rows(event: Event[Operation], enclosing: Enclosing) -> bool:
    """Raw SQL deep under a loop over something else is mostly a database tool at work, with nothing to join."""
    over = enclosing.loop.over
    parameters = event.function.parameters if event.function else []
    is_handed_sql = event.detail == "sql" and any(
        dotted(it) in parameters for it in getattr(event.place.node, "args", ())[:1]
    )
    return is_handed_sql and len(calls_under(enclosing, event)) > 1 and not isinstance(over and over.type, Modelled)


def _asks_for_a_batch(event: Event[Operation], loop: Loop) -> bool:
    """Whether the loop's item is itself a group of keys, or is the model or the SQL, so that no one query would do."""
    targets = variables_of(loop)
    if _runs_over_groups(loop) or _takes_its_model_from(targets, event):
        return True
    for node in ast.walk(event.place.node):
        if isinstance(node, ast.keyword) and node.arg in ("pk__in", "id__in") and isinstance(node.value, ast.Name):
            return True
        if isinstance(node, ast.keyword) and (node.arg or "").endswith("__in") and dotted(node.value) in targets:
            return True
        if isinstance(node, ast.Call) and last_name(node) in ("in_", "in_bulk", "getattr"):
            if last_name(node) == "in_bulk" or (node.args and dotted(node.args[-1]) in targets):
                return True
        elif isinstance(node, ast.Attribute) and node.attr in ("objects", "_default_manager"):
            return dotted(node.value) in targets or dotted(node.value) == "model"
    return bool(
        event.detail == "sql"
        and event.call
        and not looks_like_sql(event.call.first.text)
        and len(event.call.inputs()) == 1
    )


def _takes_its_model_from(targets: set[str], event: Event[Operation]) -> bool:
    """`entry.model.objects`, wherever in the loop the query then runs."""
    made = getattr(event.detail, "place", event.place)
    managers = (it for it in ast.walk(made.node) if isinstance(it, ast.Attribute) and it.attr == "objects")
    return any(dotted(it.value).partition(".")[0] in targets for it in managers)


def _runs_over_groups(loop: Loop) -> bool:
    """`for model, keys in keys_by_model.items()`, where the loop goes on to ask for `__in=keys`."""
    if last_name(loop.place.node) != "items":
        return False
    targets = variables_of(loop)
    keywords = (node for node in ast.walk(loop.node) if isinstance(node, ast.keyword))
    return any((node.arg or "").endswith("__in") and dotted(node.value) in targets for node in keywords)


def _batching_advice(event: Event[Operation]) -> str:
    orm, method = getattr(event.detail, "orm", ""), event.call.method if event.call else ""
    if orm == "django":
        if method in ("count", "exists", "aggregate"):
            return "Compute it for all rows in the outer query, with `annotate(Count(...))` or `annotate(Exists(...))`."
        return "Query once before the loop with `filter(...__in=keys)`, `in_bulk(keys)` or a filtered `Prefetch`."
    if orm == "sqlalchemy":
        return (
            "Query once before the loop with `.where(column.in_(keys))` or a join, and group the rows in a dictionary."
        )
    return ""

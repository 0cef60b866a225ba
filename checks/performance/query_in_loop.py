from __future__ import annotations

import ast

from review_agent.rule import Extents, FlowRule, Pass, Place, Settings, Severity, are_alternatives

from ..libraries.database_operations import QUERY_CACHES, LazyLoad, Query
from .examples import BOOKS
from .lazy_loads import report_lazy_loads
from .loops import Repeat, per_item

_FURTHEST_HELPER = 3


class QueryInLoop(FlowRule):
    """A query for each row is quick with ten rows in a test and takes seconds with a thousand in production, since
    each one is a round trip to the database.

    Loops over batches or a few constants, loops that end after the query, and cached lookups are left alone. It is a
    hint if the loop runs over one row's children, or if each pass does slower work anyway. A loop with several
    queries is one finding. It is `high` if it runs over a table's rows, and otherwise `medium`.
    """

    id = "query-in-loop"
    category = "performance"
    severity = Severity.HIGH
    cwe = (1073,)
    summary = "A loop runs one database query per item"
    advice = "Fetch what the loop needs in one query before it, with `IN` or a join, and look it up in a dictionary."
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

    def check(self, run: Pass) -> None:
        reads: dict[tuple[Place, str], dict[tuple[str, ...], tuple[LazyLoad, Repeat]]] = {}
        for read in run.events(LazyLoad):
            if repeat := per_item(run, read):
                load = read.operation
                doubt = _doubt(run, repeat) or _shared_parent(run, load, repeat)
                reads.setdefault((load.rows.place, doubt), {}).setdefault((*load.rows.path, load.name), (load, repeat))
        queries = [
            (it, repeat) for it in run.events(Query) if not it.operation.is_batch and (repeat := per_item(run, it))
        ]
        # One loop that both reads a relation and runs a query is one defect.
        loops = {repeat.loop for by_relation in reads.values() for _, repeat in by_relation.values()}
        loops &= {repeat.loop for _, repeat in queries}
        for (_, doubt), by_relation in reads.items():
            report_lazy_loads(run, list(by_relation.values()), doubt, loops)

        first_queries: dict[ast.AST, Place] = {}
        for event, repeat in queries:
            query = event.operation
            doubt = query.obstacle or _doubt(run, repeat) or _hard_to_batch(run, repeat)
            # A loop with several queries is one defect, and each further query is a route into it.
            first = repeat.at if doubt else first_queries.setdefault(repeat.loop.node, repeat.at)
            if are_alternatives(repeat.loop.node, first.node, repeat.at.node):
                doubt = "Another branch of the loop runs such a query too, and each pass takes only one of them."
            run.report(
                first.site(),
                f"`{repeat.at.code(50)}` runs one query per {repeat.item}",
                severity=self.severity if repeat.extent.kind in ("table", "selection") else Severity.MEDIUM,
                advice=query.batching_advice(event.call.method if event.call else ""),
                trace=repeat.trace("a query runs"),
                source=None if first == repeat.at else repeat.at.site(),
                cause=repeat.loop.place.site() if repeat.loop in loops else None,
                assumption=repeat.extent.assumption,
                doubt=doubt,
            )


def _doubt(run: Pass, repeat: Repeat) -> str:
    """A page of rows is capped too, but a query for each of them is still felt."""
    if repeat.extent.doubt and repeat.extent.kind != "capped":
        return repeat.extent.doubt
    effects, call = run.effects_of(repeat.loop), repeat.at
    if repeat.calls and (call in effects.at("write", "staging") or call.node in repeat.loop.syntax.actions):
        return f"`{call.code(40)}` acts on each item, and the query is only a part of that."
    if effects.stores and repeat.extent.kind == "selection":
        return "The loop writes for each of a few chosen rows, which takes longer."
    outer = run.effects_of(repeat.longest).dwarfing() if repeat.longest else ""
    return effects.dwarfing() or outer or repeat.failure_doubt or _shortcut(repeat) or _cached_throughout(run)


def _cached_throughout(run: Pass) -> str:
    apps = run.fact(Settings).value("INSTALLED_APPS", ())
    cache = next((it for it in QUERY_CACHES if isinstance(apps, list | tuple) and it in apps), None)
    return f"The project installs `{cache}`, which answers a repeated query from its cache." if cache else ""


def _shortcut(repeat: Repeat) -> str:
    """`getattr(row, "total", None) or row.lines.count()`, where the loop's query has added `total`."""
    extras = getattr(getattr(repeat.loop.over and repeat.loop.over.type, "state", None), "extras", ())
    blocks = [*(hop.place.block for hop in repeat.calls[1:]), repeat.event.place.block] if repeat.calls else []
    texts = (node.value for block in blocks for node in ast.walk(block) if isinstance(node, ast.Constant))
    name = next((text for text in texts if text in extras), None) if extras else None
    return f"It first looks for `{name!s}`, which the loop's query adds." if name else ""


def _shared_parent(run: Pass, load: LazyLoad, repeat: Repeat) -> str:
    if load.shared and (load.rows.path or repeat.longest):
        return f"The rows' children share their `{load.shared.name}`, and a session loads each only once."
    if load.shared and run.fact(Extents).is_lookup_table(load.shared):
        return f"The program makes the few rows of `{load.shared.name}`, and a session loads each only once."
    return ""


def _hard_to_batch(run: Pass, repeat: Repeat) -> str:
    """The less sure it is that a loop is long, the nearer its query must be, and the less else it may do."""
    depth, is_table = len(repeat.calls), repeat.extent.kind in ("table", "selection")
    if run.effects_of(repeat.loop).stores and (depth or not is_table):
        return "Each pass also writes, and a later one may need to see that."
    if not is_table and repeat.loop.syntax.is_on_some_passes(repeat.at.node):
        return "The query runs only for some of the items."
    if repeat.extent.kind in ("unknown", "attribute"):
        return f"`{repeat.extent.code}` is not seen to grow with the data."
    if repeat.extent.kind == "gathered" and repeat.loop.is_counting:
        return "The loop counts up to a number, such as that of pages or parts, which is seldom large."
    if depth > (_FURTHEST_HELPER if repeat.extent.is_long else 0):
        return "The query lies deep in a helper, out of reach of one query before the loop."
    return ""

from __future__ import annotations

import ast

from review_agent.rule import (
    Event,
    Extents,
    FlowRule,
    Operation,
    Pass,
    Place,
    Severity,
    Sink,
    Walk,
    branches_over,
    consulting,
    dotted,
    uses,
)

from ..libraries.database_operations import Query
from .loops import Repeat, per_item

_FURTHEST_HELPER = 3


class InvariantWork(FlowRule):
    """A query, file read, request or pass over a collection whose inputs are the same on every pass of a loop gives
    the same answer each time, at full cost.

    Loops that poll, retry, or write in between are left alone, and so is a copy that is changed or kept. A pass over a
    collection is a hint unless the loop runs over the same one, or one of the two is seen to grow with the data.
    """

    id = "loop-invariant-work"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1050,)
    summary = "A loop repeats the same query, read, request or computation"
    advice = "Do it once before the loop."
    fires = (
        """
        import json

        def convert(orders, path):
            for order in orders:
                rates = json.load(open(path))  # fires
                yield order.total * rates[order.currency]
        """,
    )
    silent = (
        """
        import json

        def load(paths):
            for path in paths:
                yield json.load(open(path))
        """,
    )

    def check(self, run: Pass) -> None:
        queries = [it for it in run.events(Query) if not it.operation.is_volatile and not per_item(run, it)]
        for event in (*queries, *run.sinks("fetch")):
            if (repeat := _unchanging(run, event)) and _gets_the_same_answer(run, repeat):
                what = event.operation.detail if isinstance(event.operation, Sink) else "query"
                message = f"`{repeat.at.code(50)}` repeats the same {what} for each {repeat.item}"
                _report(run, repeat, message, f"the {what} runs", repeat.extent.doubt or _has_other_work(run, repeat))
        for walk in run.events(Walk):
            repeat = _unchanging(run, walk)
            if repeat and (walk.chain or not _changes(repeat, consulting.free_names(walk.place.node))):
                collection = Place(walk.place.module, walk.operation.collection)
                message = f"`{walk.place.code(50)}` is worked out anew for each {repeat.item}, so the loop is quadratic"
                _report(run, repeat, message, "the whole collection is read", _is_cheap(run, repeat, collection))


def _report(run: Pass, repeat: Repeat, message: str, cost: str, doubt: str) -> None:
    run.report(repeat.at.site(), message, trace=repeat.trace(cost), assumption=repeat.extent.assumption, doubt=doubt)


def _unchanging(run: Pass, event: Event[Operation]) -> Repeat | None:
    """This function's innermost loop, if each pass gives the operation the same. One that counts polls or retries."""
    loop, at = next((it for it in reversed(event.loops) if it.at == event.entry), (None, None))
    if not (loop and at and loop.over) or loop.is_bounded or loop.is_counting or loop.varies(event.value):
        return None
    repeat = Repeat(event, loop, at, run.fact(Extents).of_loop(loop))
    is_rare = branches_over(loop.node, at.node) or repeat.failure_doubt or len(event.chain) > _FURTHEST_HELPER
    return None if is_rare else repeat


def _changes(repeat: Repeat, names: set[str]) -> bool:
    return not repeat.loop.syntax.changed_inside(repeat.loop.place.node).isdisjoint(names)


def _gets_the_same_answer(run: Pass, repeat: Repeat) -> bool:
    """A loop that writes or waits may get another."""
    event, call = repeat.event, repeat.at.node
    if isinstance(call, ast.Name):
        return False  # A queryset in a variable keeps its rows.
    if _changes(repeat, uses.names_in(call)):
        # The helpers are given something else each time, and the operation must be seen not to use it.
        is_fixed = (
            repeat.extent.is_long if isinstance(event.operation, Query) else event.call and event.call.first.string
        )
        if not (event.chain and is_fixed and repeat.is_unconditional):
            return False
    effects = run.effects_of(repeat.loop)
    return not effects.stores and not effects.at("sleep", "process", "storage", "http", "file") - {repeat.at}


def _is_cheap(run: Pass, repeat: Repeat, collection: Place) -> str:
    length = run.extent_of(repeat.event.value.contents()[0], collection)
    shorter, longer = sorted((length, repeat.extent), key=lambda it: it.rank)
    is_squared = not repeat.calls and dotted(repeat.loop.place.node) in uses.names_in(collection.node)
    if not shorter.is_long or not (longer.is_data or is_squared):
        return shorter.doubt or f"`{shorter.code}` is not seen to grow with the data."
    if repeat.calls and not repeat.is_unconditional:
        return "The helper does it only on some calls."
    effects = run.effects_of(repeat.loop)
    return effects.dwarfing() or "Each pass also asks the database." * bool(effects.at("query", "write"))


def _has_other_work(run: Pass, repeat: Repeat) -> str:
    function = repeat.calls[1].place.function if len(repeat.calls) > 1 else repeat.event.function
    if repeat.calls and function and function.name == "__init__":
        return "Each pass makes an object, which may need a copy of its own."
    return "The call is made for what it does." if repeat.at.node in repeat.loop.syntax.actions else ""

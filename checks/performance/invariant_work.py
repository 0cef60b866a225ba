from __future__ import annotations

import ast

from review_agent.rule import FlowRule, Pass, Severity, Sink, branches_over, statements, uses

from ..libraries.database_operations import Query
from .loops import Repeat, innermost, per_item

_FURTHEST_HELPER = 2


class InvariantWork(FlowRule):
    """A query, file read or request whose inputs are the same on every pass gives the same answer each time, at full
    cost.

    Loops that poll, retry, or write in between are left alone.
    """

    id = "loop-invariant-work"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1050,)
    summary = "A loop repeats the same query, read or request"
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
        queries = [event for event in run.events(Query) if not event.operation.is_volatile]
        for event in (*queries, *run.sinks("fetch")):
            if not event.loops or len(event.chain) > _FURTHEST_HELPER or event.loops[-1].loop.is_bounded:
                continue
            repeat = None if per_item(run, event) else innermost(run, event)
            if repeat and repeat.at == event.entry and _is_the_same_each_time(run, repeat):
                what = event.operation.detail if isinstance(event.operation, Sink) else "query"
                run.report(
                    repeat.at.site(),
                    f"`{repeat.at.code(50)}` repeats the same {what} for each {repeat.item}",
                    trace=repeat.trace(f"the {what} runs"),
                    assumption=repeat.extent.assumption,
                    doubt=repeat.extent.doubt or _has_other_work(run, repeat),
                )


def _is_the_same_each_time(run: Pass, repeat: Repeat) -> bool:
    """A loop that only counts its passes polls or retries, and one that writes or waits may get another answer."""
    loop, call = repeat.loop, repeat.at.node
    if loop.over is None or loop.is_counting or not isinstance(call, ast.Call):
        return False
    if branches_over(loop.node, call) or repeat.failure_doubt:
        return False
    if not _reads_a_fixed_file(repeat) and not loop.syntax.changed.isdisjoint(uses.names_in(call)):
        return False
    effects = run.effects_of(loop)
    return not effects.stores and not effects.at("sleep", "process", "storage", "http", "file") - {repeat.at}


def _reads_a_fixed_file(repeat: Repeat) -> bool:
    """Whether helpers read a file of a constant name on every call, whatever they are given."""
    event = repeat.event
    is_fixed = (
        event.chain and event.call and event.call.first.string and getattr(event.operation, "detail", "") == "file read"
    )
    places = [*(place for place, _ in event.chain[1:]), event.place] if is_fixed else []
    return bool(places) and not any(isinstance(it, ast.If | ast.Try) for at in places for it in statements(at.block))


def _has_other_work(run: Pass, repeat: Repeat) -> str:
    function = repeat.calls[1].place.function if len(repeat.calls) > 1 else repeat.event.function
    if repeat.calls and function and function.name == "__init__":
        return "Each pass makes an object, which may need a copy of its own."
    return "The call is made for what it does." if repeat.at.node in repeat.loop.syntax.actions else ""

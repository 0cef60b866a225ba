from __future__ import annotations

import ast

from review_agent.rule import Extents, FlowRule, Pass, Severity, branches_over, dotted, last_name, statements

from ..libraries.database_operations import BULK_ADVICE, Commit, Write
from ..libraries.rows import Loaded
from .examples import BOOKS
from .loops import Repeat, innermost, per_item

_SMALL_HELPER = 3


class WriteInLoop(FlowRule):
    """Each write is a round trip, and outside a transaction a commit too, so a thousand rows cost a thousand times
    what one bulk statement does.

    It is a hint where a bulk call would skip a model's own `save`, where the loop is short, and where it asks more of
    each row than the write.
    """

    id = "write-in-loop"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1073,)
    summary = "A loop writes one row at a time"
    advice = "Collect the rows and write them with one bulk statement, such as `executemany`."
    fires = (
        BOOKS
        + """
        def add(names):
            for name in names:
                Author.objects.create(name=name)  # fires
        """,
    )
    silent = (
        BOOKS
        + """
        def add(names):
            Author.objects.bulk_create([Author(name=name) for name in names])
        """,
    )

    def check(self, run: Pass) -> None:
        for write in run.events(Write):
            advice = BULK_ADVICE.get(write.call.method) if write.call and not write.operation.is_batch else None
            repeat = per_item(run, write) if advice else None
            if advice and repeat and repeat.loop is write.loops[-1].loop and _is_bare(repeat):
                doubt = write.operation.obstacle or _doubt(run, repeat) or _needs_each_row(run, repeat)
                _report(run, repeat, "writes once", "a row is written", advice, doubt)
        for commit in run.events(Commit):
            if (repeat := innermost(run, commit)) and repeat.loop.over and _only_fills_in_a_row(run, repeat):
                advice = "Commit once, after the loop."
                _report(run, repeat, "commits once", "the session commits", advice, _doubt(run, repeat))


def _report(run: Pass, repeat: Repeat, verb: str, cost: str, advice: str, doubt: str) -> None:
    message, trace = f"`{repeat.at.code(50)}` {verb} per {repeat.item}", repeat.trace(cost)
    run.report(repeat.at.site(), message, advice=advice, trace=trace, assumption=repeat.extent.assumption, doubt=doubt)


def _doubt(run: Pass, repeat: Repeat) -> str:
    """One statement replaces a loop only if the write is all that the loop asks of the database or the network."""
    effects = run.effects_of(repeat.loop)
    extent = run.fact(Extents).of_loop(repeat.loop)
    if not extent.is_long:
        return extent.doubt or f"`{extent.code}` is not seen to grow with the data."
    rows = getattr(repeat.loop.over and repeat.loop.over.type, "state", None)
    if isinstance(rows, Loaded) and rows.is_picked:
        return f"`{extent.code}` holds rows that were picked one by one, which are mostly few."
    if effects.at("query", "write", "file") - {repeat.at}:
        return "The loop does other work for each item, which one bulk statement would not replace."
    return effects.dwarfing("commit") or repeat.failure_doubt


def _needs_each_row(run: Pass, repeat: Repeat) -> str:
    syntax, write, function = repeat.loop.syntax, repeat.at.node, repeat.event.function
    if syntax.is_tried(write):
        return "The loop handles the failure of each write on its own."
    if any(it is not write and dotted(it.func).rpartition(".")[0] in syntax.variables for it in syntax.actions):
        return "The loop also has each item do something of its own."
    if any(dotted(call.func) == "setattr" for call in syntax.calls):
        return "Each row may have other fields set, and a bulk update needs one list of them."
    decorators = function.node.decorator_list if function and last_name(write) == "save" else ()
    if any(run.library_name(repeat.at, getattr(it, "func", it)) == "django.dispatch.receiver" for it in decorators):
        return "A signal's receiver mostly saves rows so that their own receivers run."
    branches = branches_over(repeat.at.block, repeat.loop.node)
    others = (
        node
        for test, holds in branches[-1:]
        for step in (test.orelse if holds else test.body)
        for node in ast.walk(step)
    )
    is_a_fallback = any(last_name(node) in ("bulk_create", "bulk_update") for node in others)
    return "The other branch makes the bulk call where it can." if is_a_fallback else ""


def _is_bare(repeat: Repeat) -> bool:
    """Whether the write stands in the loop, or in a helper that does little else."""
    return not repeat.calls or (
        len(repeat.calls) == 1 and len([*statements(repeat.event.place.block)]) <= _SMALL_HELPER
    )


def _only_fills_in_a_row(run: Pass, repeat: Repeat) -> bool:
    """Around any other work, a commit keeps what has been done."""
    steps = [*repeat.loop.syntax.steps, *(statements(repeat.event.place.block) if repeat.calls else ())]
    is_straight = all(isinstance(it, ast.Expr | ast.Assign | ast.AugAssign | ast.Return) for it in steps)
    if not is_straight or len(repeat.calls) > 1 or (effects := run.effects_of(repeat.loop)).at("write", "query"):
        return False
    of_the_session = {place.node for place in effects.at("staging", "commit")}
    return all(it in of_the_session or last_name(it) == "append" for it in repeat.loop.syntax.actions)

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Loop,
    Operation,
    Severity,
    dotted,
    last_name,
    regex,
    statements,
    targets_of,
)

from .loops import changed_in, is_per_item, item_name, trace_from, varying_loop

_EFFECTS = regex(r"save|create|delete|write|commit|flush|sleep|post$|put$|insert|bulk_|run$|execute|dump$")


class InvariantWork(EventRule):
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
    events = ("query", "fetch")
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

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        enclosing = event.loops[-1] if event.loops else None
        if enclosing is None or not is_per_item(enclosing.loop) or varying_loop(event) or len(event.chain) > 2:
            return
        loop, at = enclosing.loop, enclosing.at.node
        if not isinstance(at, ast.Call) or last_name(loop.place.node) == "range" or enclosing.at != event.entry:
            return
        changed = set() if _reads_a_fixed_file(event) else changed_in(loop)
        if any(dotted(node) in changed for node in ast.walk(at) if dotted(node)) or _may_change_the_answer(loop, at):
            return
        if event.chain and (_is_kept(event) or "__init__" in event.chain[0].note):
            return
        if event.call and "nextval" in event.place.code(400).lower():
            return  # A sequence answers differently each time.
        what = event.sink.detail if event.kind == "fetch" and event.sink else "query"
        message = f"The same {what} is repeated for each {item_name(loop)}"
        yield Detection(
            self.id, self.severity, enclosing.at.site(), message, trace=trace_from(enclosing, event, f"the {what} runs")
        )


def _reads_a_fixed_file(event: Event[Operation]) -> bool:
    """Whether helpers read a file of a constant name on every call, whatever they are given."""
    if not (event.chain and event.call and event.call.first.string and event.sink and event.sink.detail == "file read"):
        return False
    places = [*(place for place, _ in event.chain[1:]), event.place]
    steps = (it for place in places if place.function for it in statements(place.function.node))
    return not any(isinstance(it, ast.If | ast.Try) for it in steps)


def _is_kept(event: Event[Operation]) -> bool:
    """Whether a helper stores the answer on its object, under a test of that same attribute."""
    line = event.place.node.lineno
    for block in statements(event.function.node) if event.function else ():
        if isinstance(block, ast.If) and block.lineno < line <= (block.end_lineno or 0):
            stored = {dotted(target) for statement in statements(block) for target in targets_of(statement)}
            if any(dotted(node).startswith("self.") and dotted(node) in stored for node in ast.walk(block.test)):
                return True
    return False


def _may_change_the_answer(loop: Loop, read: ast.Call) -> bool:
    """Whether the loop writes or waits, or does the work only on some passes."""
    for node in ast.walk(loop.node):
        if isinstance(node, ast.Call) and node is not read and _EFFECTS.match(last_name(node)):
            return True
        if isinstance(node, ast.If | ast.ExceptHandler) and node.body[0].lineno <= read.lineno <= (
            node.end_lineno or 0
        ):
            return True
    return False

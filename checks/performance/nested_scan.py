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
    Value,
    dotted,
    last_name,
    without_repeats,
)

from .loops import (
    follows_rows,
    is_made_in,
    is_part_of_a_record,
    is_per_item,
    is_short_by_name,
    item_name,
    runs_over_a_parameter,
    runs_over_data,
)
from .passes import stores_each_item


class NestedScan(EventRule):
    """Matching two collections by scanning one for each item of the other compares every pair. A dictionary built once
    does the same work in one pass over each.

    Both must be rows, lines, remote input, a parameter or an object's own collection.
    """

    id = "nested-scan"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (407,)
    summary = "Two collections are joined by comparing every pair"
    advice = "Group the inner collection by its key in a dictionary before the loop."
    events = ("compare", "match")
    fires = (
        """
        def pair(users, orders):
            for user in users:
                yield user, [order for order in orders if order.user_id == user.id]  # fires
        """,
    )
    silent = (
        """
        def flatten(users):
            for user in users:
                yield [order for order in user.orders if order.state == user.state]
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        node = event.place.node
        if len(event.loops) < 2 or not isinstance(node, ast.Compare) or not isinstance(node.ops[0], ast.Eq):
            return
        *outers, inner = event.loops
        over = inner.loop.over
        if over is None or not is_per_item(inner.loop) or last_name(inner.loop.place.node) == "range":
            return
        left, right, *given = event.value.contents()
        if given and (len(event.chain) > 1 or not _is_a_whole_input(given[0])):
            return
        if any(outer.loop.varies(given[0] if given else Value(over.origins)) for outer in outers):
            return
        for outer in reversed(outers):
            joins = any(
                inner.loop.varies(first) and outer.loop.varies(second) and not inner.loop.varies(second)
                for first, second in ((left, right), (right, left))
            )
            is_same = is_made_in(outer.loop, event.place, dotted(inner.loop.place.node))
            if joins and _are_long(outer.loop, inner.loop) and not is_same and _only_filters(inner.loop, node):
                message = f"`{inner.loop.place.code(40)}` is scanned once per {item_name(outer.loop)} to find matches"
                steps = [outer.loop.place.step("the outer loop"), inner.loop.place.step("the inner loop")]
                trace = without_repeats([*steps, event.place.step("every pair is compared")])
                yield Detection(self.id, self.severity, event.place.site(), message, trace=trace)
                return


def _is_a_whole_input(given: Value) -> bool:
    """Whether what a searching helper is handed is rows, remote input or its caller's own parameter."""
    names = [it.name for it in given.origins if it.kind == "parameter" and "." not in it.name]
    is_rows = any(origin.name.startswith("rows@") for origin in given.origins)
    return is_rows or given.is_remote or any(not is_short_by_name(name) and name != "self" for name in names)


def _are_long(outer: Loop, inner: Loop) -> bool:
    """Both must follow the data. Beside storing each item, a scan is not what costs."""
    if not is_per_item(outer) or last_name(outer.place.node) == "range" or stores_each_item(outer):
        return False
    return all(_follows_the_data(loop) for loop in (outer, inner))


def _follows_the_data(loop: Loop) -> bool:
    if is_part_of_a_record(loop):
        return False
    is_kept = dotted(loop.place.node).startswith("self.")
    return follows_rows(loop) or runs_over_data(loop) or runs_over_a_parameter(loop) or is_kept


def _only_filters(loop: Loop, comparison: ast.Compare) -> bool:
    """Whether the loop does nothing for the pairs that do not match."""
    if isinstance(loop.node, ast.For | ast.AsyncFor):
        first = loop.node.body[0]
        tests = [first.test] if len(loop.node.body) == 1 and isinstance(first, ast.If) and not first.orelse else []
    else:
        tests = [test for generator in getattr(loop.node, "generators", ()) for test in generator.ifs]
        tests += [loop.node.elt] if isinstance(loop.node, ast.GeneratorExp) else []
    return any(
        test is comparison
        or (isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) and comparison in test.values)
        for test in tests
    )

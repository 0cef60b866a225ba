from __future__ import annotations

import ast

from review_agent.rule import Comparison, Extents, FlowRule, ItemComparison, Pass, Severity, Value, dotted

from .loops import Repeat


class NestedScan(FlowRule):
    """Matching two collections by scanning one for each item of the other compares every pair. A dictionary built once
    does the same work in one pass over each.

    Both must be rows, lines, remote input, a parameter or an object's own collection. It is a hint if either is known
    to be short.
    """

    id = "nested-scan"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (407,)
    summary = "Two collections are joined by comparing every pair"
    advice = "Group the inner collection by its key in a dictionary before the loop."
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

    def check(self, run: Pass) -> None:
        for event in (*run.events(Comparison), *run.events(ItemComparison)):
            node = event.place.node
            if len(event.loops) < 2 or len(event.chain) > 1 or not isinstance(node, ast.Compare):
                continue
            *outers, (inner, _) = event.loops
            if not isinstance(node.ops[0], ast.Eq) or inner.is_bounded or node not in inner.syntax.filters:
                continue
            if inner.over is None or any(outer.varies(Value(inner.over.origins)) for outer, _ in outers):
                continue
            left, right, *_ = event.value.contents()
            of_the_outer = right if inner.varies(left) else left
            if inner.varies(left) == inner.varies(right) or inner.is_counting:
                continue
            for outer, at in reversed(outers):
                is_made_anew = not event.chain and outer.syntax.starts_anew(dotted(inner.place.node))
                if outer.is_bounded or is_made_anew or not outer.varies(of_the_outer):
                    continue
                extents = [run.fact(Extents).of_loop(loop) for loop in (outer, inner)]
                shorter, effects = min(extents, key=lambda it: it.rank), run.effects_of(outer)
                if shorter.kind not in ("unknown", "gathered"):
                    item = Repeat(event, outer, at, shorter).item
                    steps = [outer.place.step("the outer loop"), inner.place.step("the inner loop")]
                    run.report(
                        event,
                        f"`{inner.place.code(40)}` is scanned once per {item} to find matches",
                        trace=[*steps, event.place.step("every pair is compared")],
                        assumption=shorter.assumption,
                        doubt=shorter.doubt or effects.dwarfing() or "Each pass also writes a row." * effects.stores,
                    )
                break

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from review_agent.rule import (
    Detection,
    Enclosing,
    Event,
    FlowRule,
    Severity,
    Size,
    Value,
)

from .loops import is_made_in, is_short_by_name, long_loop, trace_from


class ListSearchInLoop(FlowRule):
    """Searching a list reads it from the start, and taking from its front moves all the rest. In a loop, with a list
    that grows with the input, ten times the data costs a hundred times the time.

    Sets, and lists that the program's text bounds, are left alone.
    """

    id = "quadratic-list-use"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (407,)
    summary = "A growing list is searched or shifted in a loop"
    advice = "Use a set or a dictionary for lookups, and a `collections.deque` for a queue."
    events = ("scan", "shift")
    fires = (
        """
        def unique(rows):
            seen = []
            for row in rows:
                if row not in seen:  # fires
                    seen.append(row)
            return seen
        """,
        """
        def walk(graph, start):
            queue = [start]
            while queue:
                queue.extend(graph[queue.pop(0)])  # fires
        """,
    )
    silent = (
        """
        def unique(rows):
            seen = set()
            for row in rows:
                if row not in seen and row.state in ["open", "held"]:
                    seen.add(row)
            return seen
        """,
    )

    def check_all(self, events: Sequence[Event]) -> Iterator[Detection]:
        """One list that is used badly several times has one mend."""
        seen: set[tuple[object, ...]] = set()
        for event in events:
            for found in self.check(event):
                if (key := (event.function, event.detail or event.place)) not in seen:
                    seen.add(key)
                    yield found

    def check(self, event: Event) -> Iterator[Detection]:
        enclosing, value = long_loop(event), event.value
        if is_short_by_name(event.detail) or not (event.detail or value.size == Size.GROWS):
            return
        # A helper's own list is new at each call. Only one that the loop hands it, or that its object keeps, is shared.
        if enclosing and enclosing.at != event.place and not _is_shared(event):
            return
        if enclosing is None or value.size <= Size.FEW or is_made_in(enclosing.loop, event.place, event.detail):
            return
        if enclosing.loop.varies(Value(value.origins)) and value.size != Size.GROWS:
            return
        name = f"`{event.detail}`" if event.detail else "a list"
        if event.kind == "shift":
            if value.size != Size.GROWS and enclosing.loop.over is not None:
                return
            message = f"Each pass moves every element of {name}, so the loop is quadratic"
            advice = "Make it a `collections.deque`, and use `popleft()` and `appendleft()`."
        elif _is_long(event, enclosing):
            message = f"Each pass searches {name} from its start, so the loop is quadratic"
            advice = "Keep the elements in a set, or in a dictionary if their order or position matters."
        else:
            return
        trace = trace_from(enclosing, event, "the list is searched" if event.kind == "scan" else "the list is shifted")
        yield Detection(self.id, self.severity, event.place.site(), message, advice, trace=trace)


def _is_shared(event: Event) -> bool:
    parameters = [argument.arg for argument in event.function.node.args.args] if event.function else []
    return len(event.chain) == 1 and event.value.size == Size.GROWS and event.detail.partition(".")[0] in parameters


def _is_long(event: Event, enclosing: Enclosing) -> bool:
    node = event.place.node
    needle = node.left if isinstance(node, ast.Compare) else next(iter(getattr(node, "args", ())), None)
    if isinstance(needle, ast.Constant):
        return False
    if event.value.size == Size.GROWS:
        return True
    return enclosing.loop.over is not None and any(origin.is_data for origin in event.value.all_origins())

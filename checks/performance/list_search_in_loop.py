from __future__ import annotations

import ast

from review_agent.rule import (
    Event,
    Extent,
    FlowRule,
    Lookup,
    Pass,
    Place,
    Scan,
    Severity,
    Shift,
    Size,
    Standing,
    Value,
    consulting,
    last_name,
    uses,
)

from .loops import Repeat, innermost


class ListSearchInLoop(FlowRule):
    """Searching a list reads it from the start, and taking from its front moves all the rest. In a loop, with a list
    that grows with the input, ten times the data costs a hundred times the time.

    Sets, and lists that the program's text bounds, are left alone. So is a search in a loop that shows no sign of
    running over rows, a file, a request or a function's whole input, unless the change put the list in place of a
    set. Where only an argument's length is unknown, it is `low`.
    """

    id = "quadratic-list-use"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (407,)
    summary = "A growing list is searched or shifted in a loop"
    advice = "Use a set or a dictionary for lookups, and a `collections.deque` for a queue."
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

    def check(self, run: Pass) -> None:
        for lookup in run.events(Lookup):
            if any(not it.loop.is_bounded for it in lookup.loops):
                run.report(lookup, "", standing=Standing.GUARDED)
        reported: set[object] = set()
        events: list[Event[Scan | Shift]] = [*run.events(Shift), *run.events(Scan)]
        for event in events:
            name, is_scan = event.operation.variable, isinstance(event.operation, Scan)
            repeat = innermost(run, event) if event.value.size > Size.FEW else None
            if repeat is None or not _outlives_a_pass(repeat, name):
                _check_kept_list(run, event)
                continue
            length = run.extent_of(event.value, Place(event.place.module, _list_in(event.place.node)))
            is_long = _is_a_long_search(repeat, name, length) if is_scan else _is_a_long_queue(repeat, name, length)
            # One list that is used badly several times has one mend.
            if (key := (event.function, name or event.place)) in reported or not (is_long or is_scan):
                continue
            reported |= {key} if is_long else set()
            doing = "searches {} from its start" if is_scan else "moves every element of {}"
            run.report(
                event,
                f"Each pass {doing.format(f'`{name}`' if name else 'a list')}, so the loop is quadratic",
                severity=Severity.LOW if is_long and not repeat.extent.is_data else self.severity,
                advice="Keep the elements in a set, or in a dictionary if their order or position matters."
                if is_scan
                else "Make it a `collections.deque`, and use `popleft()` and `appendleft()`.",
                trace=repeat.trace("the list is searched" if is_scan else "the list is shifted"),
                standing=Standing.DEFECT if is_long else Standing.UNGUARDED,
                assumption=repeat.extent.assumption,
                doubt=_doubt(run, repeat, length) if is_long else "",
            )


def _doubt(run: Pass, repeat: Repeat, length: Extent) -> str:
    if repeat.event.value.size != Size.GROWS and (short := repeat.extent.doubt or length.doubt):
        return short
    effects = run.effects_of(repeat.loop)
    if effects.at("query", "write"):
        return "Each pass also asks the database, which takes longer."
    if repeat.extent.kind == "selection":
        return f"`{repeat.extent.code}` holds only some chosen rows, and loading one takes longer than the search."
    return effects.dwarfing()


def _check_kept_list(run: Pass, event: Event[Scan | Shift]) -> None:
    """The calls that an object gets are a loop that is out of sight."""
    holder, _, name = event.operation.variable.partition(".")
    owner = event.function.owner if event.function and holder == "self" and not event.chain else None
    if owner and consulting.is_only_filled_and_searched(owner.node, name):
        message = f"Each call searches `self.{name}` from its start, and the list only ever grows"
        assumption = "Nothing in sight limits how much one object is given."
        run.report(event, message, advice="Make it a set.", assumption=assumption)


def _list_in(operation: ast.expr | ast.stmt | ast.arg) -> ast.expr | ast.stmt | ast.arg:
    if isinstance(operation, ast.Compare):
        return operation.comparators[0]
    return getattr(getattr(operation, "func", None), "value", operation)


def _outlives_a_pass(repeat: Repeat, name: str) -> bool:
    """A helper's own list is new at each call, unless the loop hands it over or its object keeps it."""
    event, syntax = repeat.event, repeat.loop.syntax
    if repeat.loop.varies(Value(event.value.origins)) and event.value.size != Size.GROWS:
        return False
    if event.function is repeat.at.function:
        return not (syntax.starts_anew(name) or syntax.keeps_short(name) or name.partition(".")[0] in syntax.variables)
    parameters = event.function.parameters if event.function else []
    return len(event.chain) == 1 and name.partition(".")[0] in parameters


def _is_a_long_search(repeat: Repeat, name: str, length: Extent) -> bool:
    """Most lists in most programs are short, so the loop and the list must each show that they follow the data."""
    event, syntax, node = repeat.event, repeat.loop.syntax, repeat.event.place.node
    needle = node.left if isinstance(node, ast.Compare) else next(iter(getattr(node, "args", ())), node)
    is_here, grows = event.function is repeat.at.function, event.value.size == Size.GROWS
    if isinstance(needle, ast.Constant) or not (grows or length.is_data or (is_here and length.is_long)):
        return False
    tests = (it.loop.place.node for it in event.loops if it.loop.over is None and is_here and grows)
    if last_name(node) == "remove" and any(name in uses.names_in(test) for test in tests):
        return True  # `while pending:` goes on until each item has been sought and removed.
    if repeat.loop.over is None:
        return syntax.takes_items and (not is_here or syntax.adds_to(name))
    if repeat.extent.kind == "capped" or repeat.extent.is_data:
        return True
    return repeat.extent.is_long and len(event.loops) == 1 and (not is_here or syntax.is_from_its_item(needle))


def _is_a_long_queue(repeat: Repeat, name: str, length: Extent) -> bool:
    event, syntax, grows = repeat.event, repeat.loop.syntax, repeat.event.value.size == Size.GROWS
    if event.chain or length.kind == "configuration":
        return False
    if repeat.loop.over is not None:
        return grows and repeat.extent.is_data
    return syntax.takes_items and (syntax.adds_to(name) or length.is_long)

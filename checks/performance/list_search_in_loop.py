from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Enclosing,
    Event,
    EventRule,
    Loop,
    Operation,
    Severity,
    Size,
    Standing,
    Value,
    dotted,
    last_name,
    regex,
)

from .loops import (
    follows_rows,
    is_made_in,
    is_part_of_a_record,
    is_short_by_name,
    limits_the_length_of,
    long_loop,
    runs_over_a_parameter,
    runs_over_data,
    trace_from,
    variables_of,
)

_TAKES = frozenset({"pop", "popleft", "heappop", "popitem", "readline", "fetchone"})
_PICKED = ("allowed", "excluded", "ignored", "required", "skipped", "supported", "enabled")
_LABEL = regex(r"(?:^|_)(?:type|kind|status|state|role|prefix|suffix|category|field|column|col|param|attr)(?:_?name)?$")
"""There are few different ones of these, however many things carry them."""


class ListSearchInLoop(EventRule):
    """Searching a list reads it from the start, and taking from its front moves all the rest. In a loop, with a list
    that grows with the input, ten times the data costs a hundred times the time.

    Sets, and lists that the program's text bounds, are left alone. So is a search in a loop that shows no sign of
    running over rows, a file or a function's whole input, unless the change put the list in place of a set. Where
    only the input's length is unknown, it is `low`.
    """

    id = "quadratic-list-use"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (407,)
    summary = "A growing list is searched or shifted in a loop"
    advice = "Use a set or a dictionary for lookups, and a `collections.deque` for a queue."
    events = ("scan", "shift", "lookup")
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

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        """One list that is used badly several times has one mend."""
        seen: set[tuple[object, ...]] = set()
        for event in events:
            for found in self.check_event(event):
                if found.standing is not Standing.DEFECT:
                    yield found
                elif (key := (event.function, event.detail or event.place)) not in seen:
                    seen.add(key)
                    yield found

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        enclosing, value = long_loop(event), event.value
        if event.kind == "lookup":
            if enclosing:
                yield replace(self.found(event, ""), standing=Standing.GUARDED)
            return
        if _is_a_choice(event.detail) or not (event.detail or value.size == Size.GROWS or _is_remade(event)):
            return
        # A helper's own list is new at each call. Only one that the loop hands it, or that its object keeps, is shared.
        is_its_objects = len(event.chain) == 1 and event.detail.startswith("self.") and event.kind == "scan"
        is_in_a_helper = bool(enclosing and enclosing.at != event.place and not _is_shared(event))
        if is_in_a_helper and not is_its_objects:
            return
        if enclosing is None or value.size <= Size.FEW or is_made_in(enclosing.loop, event.place, event.detail):
            return
        if enclosing.loop.varies(Value(value.origins)) and value.size != Size.GROWS:
            return
        name = f"`{event.detail}`" if event.detail else "a list"
        standing = Standing.DEFECT
        if event.kind == "shift" and _is_a_long_queue(event, enclosing.loop):
            message = f"Each pass moves every element of {name}, so the loop is quadratic"
            advice = "Make it a `collections.deque`, and use `popleft()` and `appendleft()`."
        elif event.kind == "scan":
            # Any other search is reported only if the change turned a set into this list.
            standing = standing if not is_in_a_helper and _is_a_long_search(event, enclosing) else Standing.UNGUARDED
            message = f"Each pass searches {name} from its start, so the loop is quadratic"
            advice = "Keep the elements in a set, or in a dictionary if their order or position matters."
        else:
            return
        trace = trace_from(enclosing, event, "the list is searched" if event.kind == "scan" else "the list is shifted")
        is_long = runs_over_data(enclosing.loop) or follows_rows(enclosing.loop) or standing is Standing.UNGUARDED
        severity = self.severity if is_long else Severity.LOW
        yield Detection(self.id, severity, event.place.site(), message, advice, trace=trace, standing=standing)


def _is_a_choice(name: str) -> bool:
    """Whether a list is named as a few things that someone has picked."""
    return is_short_by_name(name) or name.rpartition(".")[2].lstrip("_").startswith(_PICKED)


def _is_remade(event: Event[Operation]) -> bool:
    """`x in [it.id for it in others]`, where the others are a whole parameter."""
    listed = getattr(event.place.node, "comparators", [None])[0]
    parameters = event.function.parameters if event.function else []
    source = dotted(listed.generators[0].iter) if isinstance(listed, ast.ListComp) else ""
    return source in parameters and not _is_a_choice(source)


def _is_shared(event: Event[Operation]) -> bool:
    parameters = event.function.parameters if event.function else []
    if event.chain and event.chain[0].place.function is event.function:
        return True  # A lambda, such as a sort's key, uses the lists around it.
    return len(event.chain) == 1 and event.value.size == Size.GROWS and event.detail.partition(".")[0] in parameters


def _is_a_long_queue(event: Event[Operation], loop: Loop) -> bool:
    if loop.over is not None and not runs_over_data(loop) and not runs_over_a_parameter(loop):
        return False
    if loop.over is None and last_name(event.place.node) == "insert" and not _is_a_work_list(loop):
        return False
    if event.chain or "__subclasses__" in ast.unparse(loop.node):
        return False
    is_fed = _is_appended_to(event.detail, loop) or (
        event.value.size == Size.GROWS and event.detail.startswith("self.")
    )
    if not is_fed and not _is_the_input(event.value):
        return False
    return not limits_the_length_of(event.detail, loop) and (loop.over is None or event.value.size == Size.GROWS)


def _is_the_input(value: Value) -> bool:
    """Whether it is a parameter or a copy of one."""
    names = [origin.name.removesuffix(".[]") for origin in value.all_origins() if origin.kind == "parameter"]
    return value.is_remote or any("." not in name for name in names)


def _is_a_long_search(event: Event[Operation], enclosing: Enclosing) -> bool:
    """Most lists in most programs are short, so the loop and the list must each show that they follow the data."""
    node, loop = event.place.node, enclosing.loop
    needle = node.left if isinstance(node, ast.Compare) else next(iter(getattr(node, "args", ())), None)
    if needle is None or isinstance(needle, ast.Constant) or _LABEL.search(last_name(needle)):
        return False
    if limits_the_length_of(event.detail, loop):
        return False
    is_filled_here = enclosing.at != event.place or _is_appended_to(event.detail, loop)
    if loop.over is None:
        return is_filled_here and _is_a_work_list(loop)
    if runs_over_data(loop):
        is_its_own = event.detail.partition(".")[0] in variables_of(loop)
        return bool(event.detail or _is_remade(event)) and not is_part_of_a_record(loop) and not is_its_own
    is_whole_input = runs_over_a_parameter(loop) and len(event.loops) == 1
    return is_whole_input and _seeks_each_item(event, needle, loop, is_filled_here)


def _seeks_each_item(event: Event[Operation], needle: ast.AST, loop: Loop, is_filled_here: bool) -> bool:
    targets = variables_of(loop)
    seeks_the_item = any(isinstance(it, ast.Name) and it.id in targets for it in ast.walk(needle))
    if is_filled_here:
        return seeks_the_item or _is_a_key_of(needle, targets, loop)
    is_data = event.value.size == Size.GROWS or any(origin.is_data for origin in event.value.all_origins())
    return is_data and seeks_the_item and "." not in event.detail.removeprefix("self.") and event.detail not in targets


def _is_a_key_of(needle: ast.AST, targets: set[str], loop: Loop) -> bool:
    """Whether the loop's body opens by working the needle out from its item."""
    first = loop.node.body[0] if isinstance(loop.node, ast.For | ast.AsyncFor) else None
    is_assigned = isinstance(first, ast.Assign) and dotted(first.targets[0]) == dotted(needle)
    return is_assigned and any(dotted(node) in targets for node in ast.walk(first or needle))


def _is_a_work_list(loop: Loop) -> bool:
    """`while pending:` and the like, which may visit all of a graph."""
    return any(isinstance(node, ast.Call) and last_name(node) in _TAKES for node in ast.walk(loop.node))


def _is_appended_to(name: str, loop: Loop) -> bool:
    growing = (f"{name}.append", f"{name}.extend", f"{name}.insert")
    return any(
        dotted(node.func) in growing if isinstance(node, ast.Call) else dotted(node.target) == name
        for node in ast.walk(loop.node)
        if isinstance(node, ast.Call | ast.AugAssign)
    )

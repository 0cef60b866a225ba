from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from review_agent.rule import (
    Detection,
    Enclosing,
    Event,
    EventRule,
    Loop,
    Operation,
    Place,
    Severity,
    dotted,
    last_name,
    statements,
)

from .examples import BOOKS
from .loops import (
    changed_in,
    follows_rows,
    follows_the_input,
    is_per_item,
    item_name,
    trace_from,
    variables_of,
    varying_loop,
)
from .passes import is_off_the_usual_path

_BULK = {
    "create": "Collect the objects and call `bulk_create` once, unless signal receivers must see each one.",
    "save": "Collect the objects and call `bulk_update` once, unless signal receivers must see each one.",
    "update": "Update all the rows with one `filter(pk__in=...).update(...)`, or with `bulk_update`.",
    "delete": "Delete all the rows with one `filter(pk__in=...).delete()`.",
    "add": "Pass all the objects to one `add(*objects)`.",
    "execute": "Collect the parameters and call `executemany` once.",
}
_SESSION_WORK = frozenset({"add", "delete", "merge", "commit", "flush", "refresh", "append"})


class WriteInLoop(EventRule):
    """Each write is a round trip, and outside a transaction a commit too, so a thousand rows cost a thousand times
    what one bulk statement does.

    A model with its own `save` or a base from another package is left alone, since a bulk call would skip what they
    do. So is a loop that asks more of each row than the write.
    """

    id = "write-in-loop"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1073,)
    summary = "A loop writes one row at a time"
    advice = "Collect the rows and write them with one bulk statement, such as `executemany`."
    events = ("write", "commit", "query", "blocking")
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

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        """One statement replaces a loop only if the write is all that the loop asks of the database or the network."""
        costs = Counter(
            loop for loop, _ in {(it.loop.node, it.at) for event in events if _costs(event) for it in event.loops}
        )
        for event in events:
            if event.kind == "write" and event.loops and costs[event.loops[-1].loop.node] == 1:
                yield from self.check_event(event)
            elif event.kind == "commit" and event.loops and _commits_each_item(event, event.loops[-1]):
                enclosing = event.loops[-1]
                message, advice = f"One commit per {item_name(enclosing.loop)}", "Commit once, after the loop."
                trace = trace_from(enclosing, event, "the session commits")
                if costs[enclosing.loop.node] == 0:
                    yield Detection(self.id, self.severity, enclosing.at.site(), message, advice, trace=trace)

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        enclosing = varying_loop(event)
        advice = _BULK.get(event.call.method) if event.call else None
        if enclosing is None or advice is None or enclosing is not event.loops[-1] or not _is_bare(event, enclosing):
            return
        if _is_over_a_handful(enclosing.loop) or is_off_the_usual_path(event, enclosing):
            return
        if _tells_receivers(event) or _updates_a_set(event):
            return
        if getattr(event.detail, "has_hooks", False) or _acts_on_each_item(enclosing):
            return
        if _is_a_fallback(enclosing.loop) or _sets_unknown_fields(enclosing.loop):
            return
        if not _handles_each_failure(enclosing.loop, enclosing.at) and not _writes_a_batch(event, enclosing.loop):
            message, trace = (
                f"One write per {item_name(enclosing.loop)}",
                trace_from(enclosing, event, "a row is written"),
            )
            yield Detection(self.id, self.severity, enclosing.at.site(), message, advice, trace=trace)


def _commits_each_item(event: Event[Operation], enclosing: Enclosing) -> bool:
    """Whether a pass only fills in a row and commits. Around any other work, a commit keeps what has been done."""
    loop = enclosing.loop
    if not is_per_item(loop) or _is_over_a_handful(loop) or is_off_the_usual_path(event, enclosing):
        return False
    helper = [event.function.node] if event.function and enclosing.at != event.place else []
    steps = [it for block in (loop.node, *helper) for it in statements(block)]
    calls = [
        it.value.value if isinstance(it.value, ast.Await) else it.value for it in steps if isinstance(it, ast.Expr)
    ]
    others = [it for it in calls if isinstance(it, ast.Call) and it is not enclosing.at.node]
    is_straight = all(isinstance(it, ast.Expr | ast.Assign | ast.AugAssign | ast.Return) for it in steps)
    return is_straight and len(event.chain) <= 1 and all(last_name(it) in _SESSION_WORK for it in others)


def _is_over_a_handful(loop: Loop) -> bool:
    """What one object keeps in memory, such as an order's payments, or what someone has edited in a formset."""
    if last_name(loop.place.node) in ("save", "deleted_objects"):
        return True
    return not follows_rows(loop) and not follows_the_input(loop)


def _tells_receivers(event: Event[Operation]) -> bool:
    """A signal's receiver saves the few rows around one object, mostly so that their own receivers run."""
    decorators = event.function.node.decorator_list if event.function else ()
    return last_name(event.place.node) == "save" and any(last_name(it) == "receiver" for it in decorators)


def _acts_on_each_item(enclosing: Enclosing) -> bool:
    """Whether another of the item's methods is called for its effect, as in `row.snapshot(); row.delete()`."""
    items = variables_of(enclosing.loop)
    calls = (it.value for it in statements(enclosing.loop.node) if isinstance(it, ast.Expr))
    return any(
        isinstance(it, ast.Call) and it is not enclosing.at.node and dotted(it.func).rpartition(".")[0] in items
        for it in calls
    )


def _updates_a_set(event: Event[Operation]) -> bool:
    """An update is a bulk statement already if its filter is built, or it gives each group values of its own."""
    node = event.place.node
    rows = getattr(getattr(node, "func", None), "value", None)
    if not (isinstance(node, ast.Call) and isinstance(rows, ast.Call)):
        return False
    fields = {keyword.arg for keyword in rows.keywords}
    is_for_a_group = last_name(node) == "update" and len(fields) > 1 and fields.isdisjoint(("pk", "id"))
    given = {it.id for keyword in node.keywords for it in ast.walk(keyword) if isinstance(it, ast.Name)}
    return None in fields or (is_for_a_group and not given.isdisjoint(changed_in(event.loops[-1].loop)))


def _is_a_fallback(loop: Loop) -> bool:
    """Whether the other branch of the test around it makes the bulk call."""
    for statement in statements(loop.place.function.node) if loop.place.function else ():
        if isinstance(statement, ast.If) and loop.node in (*statement.body, *statement.orelse):
            return any(last_name(node).startswith("bulk_") for node in ast.walk(statement))
    return False


def _sets_unknown_fields(loop: Loop) -> bool:
    """A bulk update needs one list of fields."""
    return any(isinstance(node, ast.Call) and dotted(node.func) == "setattr" for node in ast.walk(loop.node))


def _costs(event: Event[Operation]) -> bool:
    return event.kind in ("write", "query") or (event.sink is not None and event.sink.detail != "database")


def _is_bare(event: Event[Operation], enclosing: Enclosing) -> bool:
    """Whether the write stands in the loop, or in a helper that does little else, and does not wrap another."""
    if enclosing.at != event.place:
        return event.function is not None and len(event.chain) == 1 and len([*statements(event.function.node)]) <= 3
    inner = [node for node in ast.walk(event.place.node) if isinstance(node, ast.Call)]
    return sum(last_name(node).endswith("create") for node in inner) <= (last_name(event.place.node) == "create")


def _handles_each_failure(loop: Loop, write: Place) -> bool:
    return any(
        isinstance(it, ast.Try) and it.lineno < write.node.lineno <= (it.end_lineno or 0)
        for it in statements(loop.node)
    )


def _writes_a_batch(event: Event[Operation], loop: Loop) -> bool:
    target = dotted(getattr(loop.node, "target", loop.node))
    return any(
        (isinstance(node, ast.keyword) and (node.arg or "").endswith("__in"))
        or isinstance(node, ast.Starred)
        or (isinstance(node, ast.Attribute) and node.attr == "in_")
        or (isinstance(node, ast.Attribute) and node.attr == "objects" and dotted(node.value) == target)
        for node in ast.walk(event.place.node)
    )

from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    FlowRule,
    Loop,
    Place,
    Severity,
    dotted,
    statements,
)

from .loops import item_name, trace_from, varying_loop

_BULK = {
    "create": "Collect the objects and call `bulk_create` once, unless signal receivers must see each one.",
    "save": "Collect the objects and call `bulk_update` or `bulk_create` once, unless signal receivers must see each one.",
    "update": "Update all the rows with one `filter(pk__in=...).update(...)`, or with `bulk_update`.",
    "delete": "Delete all the rows with one `filter(pk__in=...).delete()`.",
    "add": "Pass all the objects to one `add(*objects)`.",
    "execute": "Collect the parameters and call `executemany` once.",
}


class WriteInLoop(FlowRule):
    """Each write is a round trip, and outside a transaction a commit too, so a thousand rows cost a thousand times what
    one bulk statement does. A model with its own `save` is left alone, since a bulk call would skip it.
    """

    id = "write-in-loop"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1073,)
    summary = "A loop writes one row at a time"
    advice = "Collect the rows and write them with one bulk statement, such as `executemany`."
    events = ("write",)
    fires = (
        """
        from django.db import models

        class Author(models.Model):
            name = models.TextField()

        class Book(models.Model):
            author = models.ForeignKey(Author, models.CASCADE)

        def add(names):
            for name in names:
                Author.objects.create(name=name)  # fires
        """,
    )
    silent = (
        """
        from django.db import models

        class Author(models.Model):
            name = models.TextField()

        class Book(models.Model):
            author = models.ForeignKey(Author, models.CASCADE)

        def add(names):
            Author.objects.bulk_create([Author(name=name) for name in names])
        """,
    )

    def check(self, event: Event) -> Iterator[Detection]:
        enclosing = varying_loop(event)
        advice = _BULK.get(event.call.method) if event.call else None
        # A helper that writes does other work too, which one statement would not replace.
        if enclosing is None or advice is None or len(trace := trace_from(enclosing, event, "a row is written")) > 3:
            return
        if _handles_each_failure(enclosing.loop, enclosing.at) or _writes_a_batch(event, enclosing.loop):
            return
        yield Detection(
            self.id,
            self.severity,
            enclosing.at.site(),
            f"One write per {item_name(enclosing.loop)}",
            advice,
            trace=trace,
        )


def _handles_each_failure(loop: Loop, write: Place) -> bool:
    return any(
        isinstance(it, ast.Try) and it.lineno < write.node.lineno <= (it.end_lineno or 0)
        for it in statements(loop.node)
    )


def _writes_a_batch(event: Event, loop: Loop) -> bool:
    target = dotted(getattr(loop.node, "target", loop.node))
    return any(
        (isinstance(node, ast.keyword) and (node.arg or "").endswith("__in"))
        or isinstance(node, ast.Starred)
        or (isinstance(node, ast.Attribute) and node.attr == "objects" and dotted(node.value) == target)
        for node in ast.walk(event.place.node)
    )

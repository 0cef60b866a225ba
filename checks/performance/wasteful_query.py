from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Place,
    Severity,
    dotted,
    last_name,
    statements,
    targets_of,
)

from ..libraries.django_querysets import Count
from .examples import BOOKS

_COUNTED = ("Every matching row is counted to learn whether there is one", "Use `.exists()`, which stops at the first.")
_FILTERED = ("The whole table is loaded and then filtered in Python", "Put the condition in the query.")
_LOADED = "Every matching row is loaded only to "
_PROBLEMS = {
    ("count", "django"): _COUNTED,
    ("len", "django"): (_LOADED + "count them", "Use `.count()`."),
    ("len", "sqlalchemy"): (_LOADED + "count them", "Use `.count()` or `select(func.count())`."),
    ("len", "sql"): (_LOADED + "count them", "Use `SELECT count(*)`."),
    ("truth", "django"): (_LOADED + "learn whether there is one", "Use `.exists()`."),
    ("truth", "sqlalchemy"): (_LOADED + "learn whether there is one", "Use `.first()` or `exists()`."),
    ("contains", "django"): (_LOADED + "look for one", "Use `.filter(...).exists()` or `.contains(...)`."),
    ("slice", "django"): (_LOADED + "keep a few", "Slice the queryset before making a list of it."),
    ("slice", "sqlalchemy"): (_LOADED + "keep a few", "Use `.limit()`."),
    ("subscript", "django"): (_LOADED + "take the first", "Use `.first()`."),
    ("subscript", "sqlalchemy"): (_LOADED + "take the first", "Use `.first()`."),
}
_EXISTENCE_TESTS = {(ast.Gt, 0), (ast.Eq, 0), (ast.NotEq, 0), (ast.GtE, 1), (ast.Lt, 1)}


class WastefulQuery(EventRule):
    """Loading rows sends each one over the network and builds an object for it. The database can count them, test for
    one, take the first or filter them without that.

    Rows that are used afterwards are not wasted.
    """

    id = "wasteful-query"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1049,)
    summary = "Rows are loaded or counted only to be thrown away"
    advice = "Ask the database for just what is needed: `count()`, `exists()`, `first()` or a filter."
    events = ("waste", "whole-table", "compare")
    fires = (
        BOOKS
        + """
        def has_books(author):
            return len(Book.objects.filter(author=author))  # fires
        """,
        BOOKS
        + """
        def named(name):
            return [author for author in Author.objects.all() if author.name == name]  # fires
        """,
    )
    silent = (
        BOOKS
        + """
        def titles(author):
            books = Book.objects.filter(author=author)
            return len(books), [book.pk for book in books]
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if event.kind == "compare":
            problem = _COUNTED if _tests_a_count(event) else None
        elif event.kind == "whole-table":
            problem = _FILTERED if _filters_in_python(event) else None
        else:
            waste = event.detail
            subject = (
                event.place.node.value
                if waste.how in ("subscript", "slice") and isinstance(event.place.node, ast.Subscript)
                else event.place.node
            )
            # A helper that has loaded its rows does so for other callers too. A queryset is not loaded yet.
            is_shared = waste.how != "len" and waste.orm != "django" and not _is_made_here(event, waste.query)
            # A queryset in a variable keeps its rows for the next test.
            is_shared = is_shared or (waste.how == "contains" and not isinstance(subject, ast.Call))
            is_wasted = not is_shared and _is_used_once(event, subject, waste.query)
            problem = _PROBLEMS.get((waste.how, waste.orm)) if is_wasted else None
        if problem and not _is_a_refusal(event):
            yield replace(
                self.found(event, problem[0]),
                advice=problem[1],
                severity=Severity.LOW if problem is _COUNTED else self.severity,
            )


def _is_a_refusal(event: Event[Operation]) -> bool:
    """`if clashes: raise` finds no rows on the usual path."""
    node = event.place.node
    is_true_with_rows = not isinstance(node, ast.Compare) or isinstance(node.ops[0], ast.Gt | ast.GtE | ast.NotEq)
    blocks = statements(event.function.node) if event.function and is_true_with_rows else ()
    return any(isinstance(it, ast.If) and it.test is node and isinstance(it.body[-1], ast.Raise) for it in blocks)


def _is_made_here(event: Event[Operation], query: Place) -> bool:
    return query.module is event.place.module and query.module.function_at(query.node.lineno) is event.function


def _is_used_once(event: Event[Operation], subject: ast.AST, query: Place) -> bool:
    """Whether nothing else can see the rows: the query is made on the spot, or its variable is not read again."""
    if isinstance(subject, ast.Call):
        return True
    if not isinstance(subject, ast.Name) or event.function is None:
        return False
    if not _is_made_here(event, query):
        return False
    reads = [node for node in ast.walk(event.function.node) if isinstance(node, ast.Name) and node.id == subject.id]
    narrowings = [
        it
        for it in statements(event.function.node)
        if subject.id in map(dotted, targets_of(it)) and isinstance(it, ast.Assign)
    ]
    own = {node for statement in narrowings for node in ast.walk(statement)}
    if isinstance(event.place.node, ast.Subscript):
        # `rows[0] if rows else None` is what `first()` does.
        tests = (it.test for it in ast.walk(event.function.node) if isinstance(it, ast.If | ast.IfExp))
        own |= {getattr(test, "operand", test) for test in tests}
    return all(node is subject or node in own for node in reads)


def _tests_a_count(event: Event[Operation]) -> bool:
    node = event.place.node
    count, bound = event.value.contents()
    if not isinstance(count.type, Count) or not isinstance(node, ast.Compare) or not isinstance(node.left, ast.Call):
        return False
    rows = getattr(node.left.func, "value", node)
    if last_name(rows) == "objects" or any(_is_a_key(it) for it in ast.walk(rows)) or _is_indexed(rows, event):
        return False
    return (type(node.ops[0]), bound.constant) in _EXISTENCE_TESTS


def _is_a_key(node: ast.AST) -> bool:
    """A filter by primary key matches only as many rows as it is given."""
    return isinstance(node, ast.keyword) and node.arg in ("pk", "id", "pk__in", "id__in")


def _is_indexed(rows: ast.AST, event: Event[Operation]) -> bool:
    """Whether the function goes on to take a row, so that `exists()` would not be the mend."""
    nodes = ast.walk(event.function.node) if event.function and dotted(rows) else ()
    return any(isinstance(node, ast.Subscript) and dotted(node.value) == dotted(rows) for node in nodes)


def _filters_in_python(event: Event[Operation]) -> bool:
    """Whether a loop over a whole table does nothing but compare a plain column with one value."""
    for loop in ast.walk(event.function.node) if event.function else ():
        if not isinstance(loop, ast.For | ast.comprehension) or loop.iter is not event.place.node:
            continue
        if isinstance(loop, ast.comprehension):
            tests = loop.ifs
        else:
            tests = [it.test for it in loop.body if len(loop.body) == 1 and isinstance(it, ast.If) and not it.orelse]
        return isinstance(loop.iter, ast.Call) and any(
            _compares_a_column(test, dotted(loop.target), event) for test in tests
        )
    return False


def _compares_a_column(test: ast.expr, row: str, event: Event[Operation]) -> bool:
    column = test.left if isinstance(test, ast.Compare) else test
    is_own = isinstance(column, ast.Attribute) and dotted(column.value) == row
    reads = sum(isinstance(node, ast.Name) and node.id == row for node in ast.walk(test))
    return is_own and reads == 1 and event.detail(last_name(column))

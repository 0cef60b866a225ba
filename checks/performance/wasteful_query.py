from __future__ import annotations

import ast

from review_agent.rule import (
    Comparison,
    Event,
    FlowRule,
    Operation,
    Pass,
    Severity,
    attributes_filtered_on,
    dotted,
    reads_only_keys,
    uses,
)

from ..libraries.database_operations import Query, Waste, WholeTable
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
    ("iterate", "django"): (_LOADED + "read its key", 'Use `.values_list("pk", flat=True)`.'),
    ("slice", "django"): (_LOADED + "keep a few", "Slice the queryset before making a list of it."),
    ("slice", "sqlalchemy"): (_LOADED + "keep a few", "Use `.limit()`."),
    ("subscript", "django"): (_LOADED + "take the first", "Use `.first()`."),
    ("subscript", "sqlalchemy"): (_LOADED + "take the first", "Use `.first()`."),
}
_EXISTENCE_TESTS = {(ast.Gt, 0), (ast.Eq, 0), (ast.NotEq, 0), (ast.GtE, 1), (ast.Lt, 1)}


class WastefulQuery(FlowRule):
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

    def check(self, run: Pass) -> None:
        for waste in run.events(Waste):
            problem = _PROBLEMS.get((waste.operation.how, waste.operation.orm))
            is_needed = waste.operation.how == "iterate" and not reads_only_keys(waste.place.block, waste.place.node)
            if problem and not is_needed and _is_used_once(waste):
                _report(run, waste, problem, _doubt(run, waste))
        for table in run.events(WholeTable):
            columns = attributes_filtered_on(table.place.block, table.place.node)
            if isinstance(table.place.node, ast.Call) and any(map(table.operation.is_column, columns)):
                _report(run, table, _FILTERED)
        for comparison in run.events(Comparison):
            if _tests_a_count(comparison):
                _report(run, comparison, _COUNTED)


def _report(run: Pass, event: Event[Operation], problem: tuple[str, str], doubt: str = "") -> None:
    node, severity = event.place.node, Severity.LOW if problem is _COUNTED else None
    is_true_with_rows = not isinstance(node, ast.Compare) or isinstance(node.ops[0], ast.Gt | ast.GtE | ast.NotEq)
    if is_true_with_rows and uses.raises_if(event.place.block, node):
        doubt = "Finding a row raises an error, so on the usual path there is none."
    run.report(event, problem[0], advice=problem[1], severity=severity, doubt=doubt)


def _doubt(run: Pass, event: Event[Waste]) -> str:
    waste = event.operation
    # A queryset is not loaded yet, but a helper that has loaded its rows does so for other callers too.
    is_a_helpers = waste.orm != "django" and waste.query.block is not event.place.block
    if is_a_helpers and (waste.how != "len" or waste.is_filtered):
        return "A helper loads these rows, and its other callers may need them."
    roots = {origin.root for origin in event.value.origins if origin.is_data}
    loads = (it for it in run.events(Query) if not it.call and it.entry.node.lineno < event.place.node.lineno)
    if waste.how == "slice" and any(origin.root in roots for it in loads for origin in it.value.origins):
        return "The function has already read all of these rows."
    return "" if waste.how == "count" else run.extent_of(event.value, event.place).doubt


def _is_used_once(event: Event[Waste]) -> bool:
    """Whether nothing else can see the rows: the query is made on the spot, or its variable is not read again."""
    node, block = event.place.node, event.place.block
    is_indexed = isinstance(node, ast.Subscript) and event.operation.how in ("subscript", "slice")
    subject = node.value if isinstance(node, ast.Subscript) and is_indexed else node
    # A queryset in a variable keeps its rows for the next test of what it contains.
    if not isinstance(subject, ast.Name) or event.operation.how == "contains" or event.function is None:
        return isinstance(subject, ast.Call | ast.BinOp)
    # `rows[0] if rows else None` is what `first()` does.
    return event.operation.query.block is block and not uses.is_read_elsewhere(block, subject, is_indexed)


def _tests_a_count(event: Event[Comparison]) -> bool:
    node, block = event.place.node, event.place.block
    count, bound = event.value.contents()
    if not isinstance(count.type, Count) or not isinstance(node, ast.Compare) or not isinstance(node.left, ast.Call):
        return False
    # If the function goes on to take a row, `exists()` is not the mend.
    is_indexed = uses.is_indexed(block, dotted(node.left.func).rpartition(".")[0])
    return not is_indexed and (type(node.ops[0]), bound.constant) in _EXISTENCE_TESTS

from __future__ import annotations

import ast
import copy
from collections import Counter
from collections.abc import Iterator, Sequence

from review_agent.rule import (
    ChangeRule,
    Detection,
    Module,
    ModulePair,
    Severity,
    Thresholds,
    dotted,
    last_name,
    normalised,
    statements,
    uses,
)

_EAGER = ("select_related", "prefetch_related", "joinedload", "selectinload", "subqueryload", "contains_eager")
_NOT_ROWS = frozenset({"get", "first", "last", "one", "count", "exists", "values", "values_list", "update", "delete"})


class EagerLoadRemoved(ChangeRule):
    """Rows often go on to a template or a serializer that the analysis cannot follow, and each relation that is read
    there then costs a query per row.

    It is reported when a statement loses an eager load and is otherwise the same, its rows leave the function or a
    loop there reads the relation, and the change removes no use of the relation.
    """

    id = "eager-load-removed"
    category = "performance"
    severity = Severity.MEDIUM
    cwe = (1073,)
    summary = "A query loses an eager load, and nothing else changes"
    advice = "Put it back, unless nothing that is given these rows reads the relation."
    yields_to = ("query-in-loop",)
    fires = (
        {
            "base/views.py": """
                def shelf(request):
                    return render(request, "shelf.html", {"books": Book.objects.select_related("author")})
                """,
            "views.py": """
                def shelf(request):
                    return render(request, "shelf.html", {"books": Book.objects.all()})  # fires
                """,
        },
    )
    silent = (
        {
            "base/views.py": """
                def titles():
                    return [book.title for book in Book.objects.select_related("author")]
                """,
            "views.py": """
                def titles():
                    return [book.title for book in Book.objects.all()]
                """,
        },
    )

    def check(self, files: Sequence[ModulePair], thresholds: Thresholds) -> Iterator[Detection]:
        for pair in files:
            if not (pair.base and pair.head and any(word in pair.base.text for word in _EAGER)):
                continue
            removed = [(it.old_start, it.old_count) for it in pair.change.hunks]
            written = [(it.new_start - 1, it.new_count + 2) for it in pair.change.hunks]
            before = {key: loads for _, key, loads in _statements(pair.base, removed) if loads}
            edited = _statements(pair.head, written) if before else ()
            losses = [(it, before[key] - loads) for it, key, loads in edited if key in before and loads <= before[key]]
            for statement, dropped in losses or _deleted_steps(pair.base, pair.head, removed):
                names = sorted(it for it in dropped if _is_only_dropped(it.rpartition("__")[2], files))
                is_relied_on = _escapes(pair.head, statement) or (
                    _is_read_in_a_loop(pair.head, statement, names) and not _calls_edited_code(statement, files)
                )
                if names and is_relied_on and not _has_lost_its_loop(pair.base, pair.head, statement):
                    message = f"`{'`, `'.join(names)}` is no longer loaded with these rows"
                    yield Detection(self.id, self.severity, pair.head.site(statement), message)


def _statements(module: Module, spans: list[tuple[int, int]]) -> Iterator[tuple[ast.stmt, tuple[str, str], set[str]]]:
    """Each touched statement, what it is without its eager loads, and those loads."""
    pending: list[ast.AST] = [module.tree]
    while pending:
        for node in ast.iter_child_nodes(pending.pop()):
            first, last = getattr(node, "lineno", 0), getattr(node, "end_lineno", 0)
            if not any(first < start + count and start <= last for start, count in spans):
                continue
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return | ast.For):
                stripper, function = _Stripper(), module.function_at(first)
                code = normalised(stripper.visit(copy.deepcopy(node.iter if isinstance(node, ast.For) else node)), ())
                yield node, (function.qualname if function else "", code), stripper.loads
            if not isinstance(node, ast.expr | ast.Assign | ast.AnnAssign | ast.Return):
                pending.append(node)


def _deleted_steps(base: Module, head: Module, spans: list[tuple[int, int]]) -> Iterator[tuple[ast.stmt, set[str]]]:
    """For `rows = rows.select_related(...)`, the statement at head that still makes those rows in the same way."""
    for statement, (qualname, _), loads in _statements(base, spans):
        if loads and isinstance(statement, ast.Assign) and (old := base.function_at(statement.lineno)):
            name, new = (
                dotted(statement.targets[0]),
                next((it for it in head.functions if it.qualname == qualname), None),
            )
            if new and dotted(_Stripper().visit(copy.deepcopy(statement.value))) == name:
                made = [ast.dump(it) for it in uses.values_of(old.node, name) if it is not statement.value]
                values = uses.values_of(new.node, name)
                if values and list(map(ast.dump, values)) == made:
                    yield from ((it, loads) for it in statements(new.node) if getattr(it, "value", None) is values[0])


class _Stripper(ast.NodeTransformer):
    def __init__(self) -> None:
        self.loads: set[str] = set()

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute) and node.func.attr in (*_EAGER, "options", "all"):
            for argument in node.args:
                if node.func.attr != "options" or any(last_name(it) in _EAGER for it in ast.walk(argument)):
                    self.loads.add(_relation(argument))
            stripped: ast.AST = self.visit(node.func.value)
            return stripped
        return self.generic_visit(node)


def _relation(node: ast.expr) -> str:
    while isinstance(node, ast.Call) and node.args:
        node = node.args[0]
    return str(node.value) if isinstance(node, ast.Constant) else last_name(node)


def _is_only_dropped(name: str, files: Sequence[ModulePair]) -> bool:
    """Whether the change neither removes a read of the relation nor loads it somewhere else."""
    before = Counter(use for pair in files for use in _uses_of(name, pair.base))
    after = Counter(use for pair in files for use in _uses_of(name, pair.head))
    return after[None] >= before[None] and not any(use is not None for use in after - before)


def _uses_of(name: str, module: Module | None) -> Iterator[str | None]:
    """For each eager load of a relation, its function. For each read or declaration, None."""
    loaded: list[ast.expr] = []
    for node in ast.walk(module.tree) if module and name in module.text else ():
        if module and isinstance(node, ast.Call) and last_name(node) in _EAGER:
            loaded += node.args
            yield from (module.site(node).function for it in node.args if name in _relation(it).split("__"))
        elif isinstance(node, ast.Attribute) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)):
            yield from [None] if last_name(node) == name and node not in loaded else []


def _is_read_in_a_loop(module: Module, statement: ast.stmt, relations: list[str]) -> bool:
    """`row.author` in `for row in rows:`, where the statement is that loop or gives `rows` its value."""
    function = module.function_at(statement.lineno)
    name = dotted(statement.targets[0]) if isinstance(statement, ast.Assign) else None
    loops = (it for it in statements(function.node if function else module.tree) if isinstance(it, ast.For))
    return any(
        f"{dotted(loop.target)}.{relation.replace('__', '.')}" in uses.names_in(loop)
        for loop in loops
        if loop is statement or dotted(loop.iter) == name
        for relation in relations
    )


def _calls_edited_code(statement: ast.stmt, files: Sequence[ModulePair]) -> bool:
    """A manager's method that the change edits may now load the relation in a way of its own."""
    query = statement.iter if isinstance(statement, ast.For) else statement
    called = {last_name(it) for it in ast.walk(query) if isinstance(it, ast.Call)}
    edited = (pair.head.function_at(hunk.new_start) for pair in files if pair.head for hunk in pair.change.hunks)
    return any(function and function.name in called for function in edited)


def _has_lost_its_loop(base: Module, head: Module, statement: ast.stmt) -> bool:
    """The loop over the rows, which the eager load served, goes with it."""
    name = dotted(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
    qualname = head.site(statement).function

    def loops(module: Module) -> int:
        nodes = (it for function in module.functions if function.qualname == qualname for it in ast.walk(function.node))
        return sum(isinstance(it, ast.For | ast.comprehension) and dotted(it.iter) == name for it in nodes)

    return bool(name) and loops(head) < loops(base)


def _escapes(module: Module, statement: ast.stmt) -> bool:
    """Whether many rows go somewhere other than a loop in this function."""
    value = getattr(statement, "value", None)
    if value is None or last_name(value) in _NOT_ROWS or isinstance(value, ast.ListComp | ast.DictComp | ast.SetComp):
        return False
    function = module.function_at(statement.lineno)
    name = dotted(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
    return function is None or not name.isidentifier() or not uses.is_only_looped_over(function.node, name)

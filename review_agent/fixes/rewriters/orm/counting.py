"""`coin.flip_set.count()` in a loop becomes `annotate(flip_count=Count("flip"))` on Django's query."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from review_agent.fixes.calls import argument, quoted
from review_agent.fixes.codebase import Code, Codebase, bindings_in
from review_agent.fixes.edits import Declined
from review_agent.fixes.rewriters.orm.uses import Loop, Uses
from review_agent.fixes.target import Target
from review_agent.python.index.project import Variable
from review_agent.python.syntax.module import Class
from review_agent.python.syntax.scope import dotted, last_name

_LOOKUPS = r"(?:__(?:i?exact|i?contains|i?startswith|i?endswith|in|[gl]te?|range|isnull|year|month|day|date))*"
_ADD_NO_ROWS = frozenset({"all", "select_related", "prefetch_related", "count", "exists", "iterator"})
_PLAIN_BASES = ("django.db.models.Model",)


def annotate_count(target: Target, model: Class | None, clauses: list[ast.Call], uses: Uses, reads: list[Code]) -> str:
    """Rewrite the reads, which all count one relation, and give the calls to add to the query."""
    codebase, relation = target.codebase, last_name(reads[0].node)
    if model is None or not uses.is_sole_source() or not all(_counts_a_row(target, uses, read) for read in reads):
        raise Declined("the relation is only counted or tested, which needs an annotation that cannot be written here")
    related, lookup = _related(codebase, model, relation)
    if not _is_plain(codebase, model) or not _is_plain(codebase, related):
        raise Declined("a model has a manager of its own, which `Count` would bypass")
    if not all(_joins_nothing(codebase, model, clause) for clause in clauses):
        raise Declined("the query may join other rows, which would change the count")
    name = f"{relation.removesuffix('_set')}_count"
    if codebase.project.class_member(model, name) or re.search(rf"\.{name}\b", target.module.text + model.module.text):
        raise Declined(f"the name `{name}` is taken")
    target.bring_in("django.db.models.Count")
    for read in reads:
        call = use_of(codebase, read)
        assert isinstance(call, ast.Call) and isinstance(read.node, ast.Attribute)
        target.replace(call, f"{dotted(read.node.value)}.{name}")
    is_ordered = any(last_name(it) == "order_by" and it not in uses.clauses for it in clauses)
    ordering = [] if is_ordered else _default_ordering(codebase, model)
    # Django drops `Meta.ordering` from a query that groups.
    order = f".order_by({', '.join(quoted(target, it) for it in ordering)})" if ordering else ""
    return f".annotate({name}=Count({quoted(target, lookup)})){order}"


def use_of(codebase: Codebase, read: Code) -> ast.AST:
    """The call of a method on a relation, as in `row.items.count()` or `row.items.all().count()`, or else the read."""
    method = codebase.parent(read)
    call = codebase.call_of(read.at(method)) if isinstance(method, ast.Attribute) else None
    if call and last_name(call) == "all":
        return use_of(codebase, read.at(call))
    return call or read.node


def _counts_a_row(target: Target, uses: Uses, read: Code) -> bool:
    """`row.relation.count()`, inside a loop that takes `row` from this query."""
    around, use = list(target.codebase.ancestors(read)), use_of(target.codebase, read)
    if read.module is not target.module or last_name(use) != "count" or not isinstance(use, ast.Call):
        return False
    row = dotted(getattr(read.node, "value", read.node))
    for code in uses.loops:
        loop = code.node
        assert isinstance(loop, Loop)
        whole = target.codebase.parent(code) if isinstance(loop, ast.comprehension) else loop
        if whole in around and target.scope in around and dotted(loop.target) == row:
            return len(bindings_in(whole)[row]) == 1
    return False


def _fields(codebase: Codebase, model: Class) -> Iterator[tuple[str, ast.Call]]:
    for class_ in codebase.project.ancestors(model):
        for statement in class_.node.body if isinstance(class_, Class) else ():
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as call)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.Call() as call)
                ):
                    yield name, call


def _related(codebase: Codebase, model: Class, relation: str) -> tuple[Class, str]:
    """The model at the other end, and the relation's name in a query."""
    for name, field in _fields(codebase, model):
        if name == relation and last_name(field) == "ManyToManyField":
            other = codebase.project.resolve(model.module, argument(field, 0, "to") or field)
            if isinstance(other, Class):
                return other, name
    found = []
    for module in codebase.modules(codebase.paths_matching(rf"(?:Key|Field)\([^)]*\b{model.name}\b", model.name)):
        for other in module.classes:
            for _, field in _fields(codebase, other):
                given, in_queries = (_text(argument(field, None, it)) for it in ("related_name", "related_query_name"))
                to = argument(field, 0, "to")
                if (
                    last_name(field) in ("ForeignKey", "ManyToManyField")
                    and to
                    and (_text(to) or dotted(to)).rpartition(".")[2] == model.name
                    and (given or f"{other.name.lower()}_set") == relation
                ):
                    found.append((other, in_queries or given or other.name.lower()))
    if len(found) != 1:
        raise Declined("the relation's name in a query is not known")
    return found[0]


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_plain(codebase: Codebase, model: Class) -> bool:
    has_manager = any(
        name == "objects" or re.search(r"(?i)manager|queryset", ast.unparse(call.func))
        for name, call in _fields(codebase, model)
        if dotted(call.func) != "models.Manager"
    )
    return not has_manager and all(it in _PLAIN_BASES for it in codebase.project.outside_bases(model))


def _joins_nothing(codebase: Codebase, model: Class, clause: ast.Call) -> bool:
    name = last_name(clause)
    if name == "order_by":
        return all(_is_own_column(codebase, model, _text(it).removeprefix("-")) for it in clause.args)
    if name in ("filter", "exclude"):
        has_expression = any(last_name(it) in ("F", "OuterRef") for it in ast.walk(clause) if isinstance(it, ast.Call))
        are_own = all(_is_own_column(codebase, model, it.arg or "") for it in clause.keywords)
        return are_own and not clause.args and not has_expression
    return name in _ADD_NO_ROWS


def _is_own_column(codebase: Codebase, model: Class, lookup: str) -> bool:
    columns = [name for name, call in _fields(codebase, model) if not re.search("Many|Relation", last_name(call))]
    return bool(re.fullmatch(rf"(?:{'|'.join(['pk', 'id', *columns])})(?:_id)?{_LOOKUPS}", lookup))


def _default_ordering(codebase: Codebase, model: Class) -> list[str]:
    meta = codebase.project.class_member(model, "Meta")
    ordering = codebase.project.class_member(meta, "ordering") if isinstance(meta, Class) else None
    models = [it for it in codebase.project.ancestors(model) if isinstance(it, Class)]
    if ordering is None and not any(re.search(r"\border(?:ing|_with\w+) =", ast.unparse(it.node)) for it in models):
        return []
    listed = getattr(ordering.statements[-1], "value", None) if isinstance(ordering, Variable) else None
    names = [_text(it) for it in listed.elts] if isinstance(listed, ast.List | ast.Tuple) else [""]
    if not all(_is_own_column(codebase, model, it.removeprefix("-")) for it in names):
        raise Declined("the model's default ordering would be lost")
    return names

"""Append `.select_related(...)`, `.prefetch_related(...)` or `.options(...)` where the query is still a query."""

from __future__ import annotations

import ast
import re

import libcst as cst

from review_agent.fixes.calls import concrete_call, quoted, with_argument
from review_agent.fixes.codebase import Code
from review_agent.fixes.edits import Declined
from review_agent.fixes.effects import ReadOnly
from review_agent.fixes.rewriters.orm.counting import annotate_count, use_of
from review_agent.fixes.rewriters.orm.uses import KEEP_THE_ROWS, Uses
from review_agent.fixes.target import Target, code_of
from review_agent.python.syntax.module import Class
from review_agent.python.syntax.scope import last_name

_RUNS_ITS_ARGUMENT = frozenset({"list", "tuple", "sorted", "execute", "exec", "scalars", "scalar", "stream_scalars"})
_RUNS_ITS_RECEIVER = frozenset({"all", "first", "last", "get", "one", "scalars", "unique", "fetchall", "iterator"})
_QUERY_AGAIN = frozenset({"filter", "exclude", "order_by", "values", "values_list", "aggregate", "get"})
_AT_ODDS = frozenset(
    {"values", "values_list", "only", "defer", "raw", "union", "intersection", "difference", "select_for_update"}
    | {"with_entities", "from_statement", "yield_per", "load_only", "noload", "lazyload", "raiseload"}
    | {"group_by", "with_for_update"}
)


def load_eagerly(target: Target) -> None:
    codebase, addition = target.codebase, target.mend.argument
    _provide_names(target, addition)
    is_django = not addition.startswith(".options(")
    query = _query_in(target.node, keeps_all=is_django)
    if not isinstance(query, ast.Call | ast.Attribute | ast.Name) or last_name(query).startswith("get_list_or"):
        raise Declined("the expression is not a query that can be extended")
    if _refines_on_one_branch(target):
        raise Declined("the query is built differently on different branches")
    model, clauses = _model_and_clauses(target, query)
    traced = codebase.modules({step.path for step in target.trace})
    effects = ReadOnly(codebase, {target.module, *traced, *([model.module] if model else [])})
    uses = Uses(codebase, effects, target.at(query), is_django)
    _check_clauses(target, clauses, uses.clauses)
    if not uses.loops:
        # A library runs the loop, and calls back into a serializer's methods.
        called = (module.function_at(step.line) for step in target.trace for module in codebase.modules([step.path]))
        effects.enter(*(it for it in called if it and it.node is not target.scope))
    if is_django:
        addition = _django_calls(target, model, [*clauses, *uses.clauses], uses, effects.seen)
    _extend(target, query, addition, is_django)


def _extend(target: Target, query: ast.expr, addition: str, is_django: bool) -> None:
    """A call of the same method that ends the query takes the new names, and `objects.all()` needs no `all` now."""
    added = ast.parse(f"_{addition}", mode="eval").body
    match query, added:
        case ast.Call(args=[_, *_], keywords=[]) as last, ast.Call(func=ast.Attribute(value=ast.Name())) as new if (
            last_name(last) == last_name(new) and ast.unparse(last.args[0]) != "None"
        ):
            call = concrete_call(target, last)
            for path in new.args:
                call = with_argument(call, ast.get_source_segment(f"_{addition}", path) or "")
            target.replace(last, call)
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr="objects") as manager, attr="all")), _ if (
            is_django and "\n" not in target.code(query)
        ):
            target.replace(query, target.code(manager) + addition)
        case _:
            target.append(query, _gap_before_last_call(target.concrete(query)) + addition)


def _model_and_clauses(target: Target, query: ast.expr) -> tuple[Class | None, list[ast.Call]]:
    """The model is known only of a query that starts at `Model.objects`."""
    match query:
        case ast.Call(func=ast.Attribute(value=inner)):
            model, clauses = _model_and_clauses(target, inner)
            return model, [*clauses, query]
        case ast.Attribute(attr="objects") if isinstance(
            found := target.codebase.resolve(target.at(query.value)), Class
        ):
            return found, []
    return None, []


def _check_clauses(target: Target, earlier: list[ast.Call], later: list[ast.Call]) -> None:
    """A manager's own method counts with all that it calls."""
    names = {last_name(it) for it in earlier} - KEEP_THE_ROWS - {"query"}
    bodies = [function.node for name in names for function in target.codebase.functions_named(name)]
    used = {last_name(it) for code in (*earlier, *later, *bodies) for it in ast.walk(code) if isinstance(it, ast.Call)}
    # Django refuses a `Prefetch` of a relation that the query has named already.
    is_overtaken = any(last_name(it) == "Prefetch" for clause in later for it in clause.args)
    if used & _AT_ODDS or ("prefetch_related" in target.mend.argument and (is_overtaken or "iterator" in used)):
        raise Declined("the query has a clause that does not go with an eager load")


def _django_calls(target: Target, model: Class | None, clauses: list[ast.Call], uses: Uses, seen: list[Code]) -> str:
    """One call for each way of loading. A relation that is only counted is not loaded at all."""
    loads: dict[str, list[str]] = {}
    counted: list[list[Code]] = []
    for method, path in re.findall(r'\.(\w+)\("(\w+)"\)', target.mend.argument):
        reads = list(dict.fromkeys(it for it in seen if last_name(it.node) == path.rpartition("__")[2]))
        reads = [it for it in reads if last_name(use_of(target.codebase, it)) not in _QUERY_AGAIN]
        purposes = {last_name(use_of(target.codebase, it)) for it in reads}
        if method == "prefetch_related" and reads and purposes <= {"count", "exists"}:
            counted.append(reads)
        else:
            loads.setdefault(method, []).append(quoted(target, path))
    if len(counted) > 1:
        raise Declined("counting two relations in one query would multiply their rows")
    calls = "".join(f".{method}({', '.join(paths)})" for method, paths in loads.items())
    return calls + "".join(annotate_count(target, model, clauses, uses, reads) for reads in counted)


def _refines_on_one_branch(target: Target) -> bool:
    """As in `if name: query = query.filter(...)`, where the other branch would go without."""
    match target.ancestors:
        case [ast.Assign(targets=[ast.Name(id=name)]), ast.If() | ast.For(), *_]:
            return len(target.bindings.get(name, ())) > 1
    return False


def _gap_before_last_call(query: cst.BaseExpression) -> str:
    """A chain with a call on each line gets another line."""
    match query:
        case cst.Call(func=cst.Attribute(dot=cst.Dot(whitespace_before=gap))) if "#" not in code_of(gap):
            return code_of(gap)
    return ""


def _provide_names(target: Target, addition: str) -> None:
    try:
        tree = ast.parse(f"_{addition}", mode="eval")
    except SyntaxError:
        raise Declined("the eager load is not valid Python") from None
    given = {name.rpartition(".")[2]: name for name in target.mend.imports}
    for name in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {"_"}:
        if name in given:
            target.bring_in(given[name])
        elif not target.source.names.is_bound(name, target.node.lineno):
            raise Declined(f"`{name}` is not imported in the file of the query")


def _query_in(node: ast.expr, keeps_all: bool) -> ast.expr:
    """Django's `.all()` is still a query. SQLAlchemy's is a list."""
    match node:
        case ast.Await(value=inner) | ast.Subscript(value=inner, slice=ast.Slice()):
            return _query_in(inner, keeps_all)
        case ast.Call(args=[inner, *_]) if last_name(node.func) in _RUNS_ITS_ARGUMENT:
            return _query_in(inner, keeps_all)
        case ast.Call(func=ast.Attribute(value=inner, attr=name)) if name in _RUNS_ITS_RECEIVER:
            return node if name == "all" and keeps_all else _query_in(inner, keeps_all)
    return node

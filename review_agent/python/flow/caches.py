"""What counts as cached: a function under a cache's decorator, and code that runs only when a lookup misses."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_agent.python.flow.frame import Frame, Paid
from review_agent.python.flow.library import Caches, expand
from review_agent.python.flow.values import Routine
from review_agent.python.index.naming import library_name
from review_agent.python.syntax.module import Class, Function, statements
from review_agent.python.syntax.scope import dotted, last_name, targets_of
from review_agent.python.syntax.uses import behind, holds

_STORES = frozenset({"set", "setex", "hset", "setdefault", "put", "aset"})


class Lookup(NamedTuple):
    """A test of whether something is kept: `key in kept`, `kept.get(key) is None` or `self.kept`."""

    holder: str
    hit: bool
    """The test's outcome when it is."""
    is_keyed: bool

    @property
    def paid(self) -> Paid:
        return Paid.ON_A_MISS if self.is_keyed else Paid.ELSEWHERE


def paid_under(frame: Frame, node: ast.If) -> tuple[Paid, Paid, Paid]:
    """When costs are paid in the body of an `if`, in its `else`, and in the rest of its block."""
    scope = frame.function.node if frame.function else node
    found = frame.project.memo(("miss", node), lambda: _miss(scope, node))
    if found is None:
        return Paid.HERE, Paid.HERE, Paid.HERE
    lookup, leaves_on_a_hit = found
    branches = (Paid.HERE, lookup.paid) if lookup.hit else (lookup.paid, Paid.HERE)
    # An early return spares the function's callers. What the rest does is still judged in the function itself.
    return *branches, lookup.paid if leaves_on_a_hit and (frame.loops or not frame.is_root) else Paid.HERE


def _miss(scope: ast.AST, node: ast.If) -> tuple[Lookup, bool] | None:
    """The lookup, if what follows its miss fills the holder or only stands in for what is returned from it."""
    for hit in (True, False):
        on_hit, on_miss = (node.body, node.orelse) if hit else (node.orelse, node.body)
        leaves = bool(on_hit) and isinstance(on_hit[-1], ast.Return | ast.Continue)
        later = [it for it in statements(scope) if it.lineno > (node.end_lineno or 0)] if leaves else []
        filled = _filled([*statements(ast.Module(on_miss, [])), *later])
        returned = getattr(on_hit[-1], "value", None) if leaves else None
        if isinstance(returned, ast.Subscript) and not last_name(returned.value).isupper():
            filled.add(dotted(returned.value))
        lookup = _lookup(scope, node.test) if filled else None
        # `if key in seen: continue` passes over repeats, and leaves the cost for each of the others.
        if (
            lookup
            and lookup.hit is hit
            and lookup.holder in filled - {""}
            and (not leaves or len(on_hit) > 1 or returned)
        ):
            return lookup, leaves
    return None


def _lookup(scope: ast.AST, test: ast.expr, hit: bool = True) -> Lookup | None:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return _lookup(scope, test.operand, not hit)
    if isinstance(test, ast.BoolOp):
        # A hit may need further conditions, as in `kept and not expired`.
        parts = (_lookup(scope, part, hit) for part in test.values)
        return next((it for it in parts if it and (it.hit is hit) is isinstance(test.op, ast.And)), None)
    if isinstance(test, ast.Compare):
        if isinstance(test.ops[0], ast.In | ast.NotIn):
            return Lookup(dotted(test.comparators[0]), hit is isinstance(test.ops[0], ast.In), is_keyed=True)
        is_identity = isinstance(test.ops[0], ast.Is | ast.IsNot)
        return _lookup(scope, test.left, hit is isinstance(test.ops[0], ast.IsNot)) if is_identity else None
    subject = test.value if isinstance(test, ast.NamedExpr) else behind(scope, test)
    subject = subject.value if isinstance(subject, ast.Await) else subject
    if not isinstance(subject, ast.Call):
        return Lookup(dotted(subject), hit, is_keyed=False) if isinstance(subject, ast.Attribute) else None
    if dotted(subject.func) in ("hasattr", "getattr"):
        return Lookup(_attribute_named(subject), hit, is_keyed=False)
    if isinstance(subject.func, ast.Attribute) and subject.func.attr in ("get", "hget", "aget") and subject.args:
        return Lookup(dotted(subject.func.value), hit, is_keyed=True)
    return None


def _attribute_named(call: ast.Call) -> str:
    """`a.b` for `getattr(a, "b")`, and `a.` for a name that is not a constant."""
    name = getattr(call.args[1], "value", "") if len(call.args) > 1 else ""
    return f"{dotted(call.args[0])}.{name if isinstance(name, str) else ''}" if call.args else ""


def _filled(block: Sequence[ast.stmt]) -> set[str]:
    """The attributes that these statements set, and the holders in which they store under a key."""
    found = set()
    for statement in block:
        for target in targets_of(statement):
            if not isinstance(target, ast.Name):
                found.add(dotted(target.value if isinstance(target, ast.Subscript) else target))
        value = getattr(statement, "value", None)
        call = value.value if isinstance(value, ast.Await) else value
        if isinstance(call, ast.Call) and dotted(call.func) == "setattr":
            found.add(_attribute_named(call))
        elif isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in _STORES:
            found.add(dotted(call.func.value))
    return found


def is_cached(frame: Frame, routine: Routine, is_one_of_many: bool) -> bool:
    """Whether a decorator keeps a function's results. What is kept on each object is still paid for each of many."""
    decorators = getattr(routine.node, "decorator_list", ())
    if not decorators:
        return False
    kinds = frame.project.memo(("caches", routine.node), lambda: {_keeps(frame, routine, it) for it in decorators})
    return "results" in kinds or ("properties" in kinds and not is_one_of_many)


def _keeps(frame: Frame, routine: Routine, decorator: ast.expr) -> str:
    callee = decorator.func if isinstance(decorator, ast.Call) else decorator
    own = frame.project.resolve(routine.module, callee)
    if isinstance(own, Function | Class) and _has_a_miss(own.node):
        return "properties" if isinstance(own, Class) and frame.project.class_member(own, "__get__") else "results"
    name = library_name(frame.project, routine.module, callee)
    for table in frame.knowledge.providers(Caches):
        for kind, names in table._asdict().items():
            if not {name, f"*.{last_name(callee)}"}.isdisjoint(expand(names)):
                return kind
    return ""


def _has_a_miss(decorator: ast.AST) -> bool:
    """Whether a project's own decorator calls what it wraps only when a lookup fails."""
    functions = [it for it in ast.walk(decorator) if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef)]
    given = {argument.arg for function in functions for argument in function.args.args}
    # A class keeps what it wraps in an attribute.
    stores = (it for it in ast.walk(decorator) if isinstance(it, ast.Assign) and dotted(it.value) in given)
    wrapped = given | {dotted(it.targets[0]) for it in stores}
    calls = [it for it in ast.walk(decorator) if isinstance(it, ast.Call) and dotted(it.func) in wrapped]
    misses = [step for function in functions for step in _run_on_a_miss(function)]
    return bool(calls) and all(any(holds(step, call) for step in misses) for call in calls)


def _run_on_a_miss(function: ast.AST) -> Iterator[ast.stmt]:
    for step in statements(function):
        later = (it for it in statements(function) if it.lineno > (step.end_lineno or 0))
        if isinstance(step, ast.If) and (found := _miss(function, step)):
            lookup, leaves_on_a_hit = found
            yield from (*(step.orelse if lookup.hit else step.body), *(later if leaves_on_a_hit else ()))
        elif isinstance(step, ast.Try):
            for handler in filter(is_a_miss, step.handlers):
                yield from (*handler.body, *(later if isinstance(step.body[-1], ast.Return) else ()))


def is_a_miss(handler: ast.ExceptHandler) -> bool:
    return handler.type is not None and last_name(handler.type) == "KeyError"

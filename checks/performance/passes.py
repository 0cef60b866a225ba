"""What one pass of a loop does, and how often it comes to an operation."""

from __future__ import annotations

import ast

from review_agent.rule import Enclosing, Event, Loop, Operation, Place, dotted, last_name, regex, statements

from .loops import calls_under, changed_in

_ACTS = regex(
    r"_?(?:save|delete|update|create|remove|copy|sync|import|send|set|add|insert|upsert|store|perform|process|handle"
    r"|assign|grant|revoke|enable|disable|notify|deliver|migrate|move|merge|run|apply)(?:_|$)"
)
_ENDS_A_UNIT_OF_WORK = frozenset({"save", "commit", "flush", "delete"})
_ONE_OFF = regex(r"(?:^|/)(?:migrat\w{0,20}(?:/|\.py$)|commands/)")


def is_off_the_usual_path(event: Event[Operation], enclosing: Enclosing) -> bool:
    """Whether it is reached only after a failure, as a fallback, or in a job that is run once by hand."""
    places = [*(place for place, _ in calls_under(enclosing, event)), event.place]
    is_one_off = _ONE_OFF.search(enclosing.loop.place.module.path) is not None
    return is_one_off or any(
        _reports_a_failure(it, enclosing.loop) or _has_a_shortcut(it, enclosing.loop) for it in places
    )


def _has_a_shortcut(place: Place, loop: Loop) -> bool:
    """Whether its function first looks for an attribute that the loop's query adds, and so need not ask."""
    extras = getattr(getattr(loop.over and loop.over.type, "state", None), "extras", ())
    if not extras or place.function is None or place.function is loop.place.function:
        return False
    earlier = "".join(place.module.lines[place.function.first_line : place.node.lineno])
    return any(f'"{name}"' in earlier or f"'{name}'" in earlier for name in extras)


def _reports_a_failure(place: Place, loop: Loop) -> bool:
    function, line = place.function, place.node.lineno
    block = loop.node if function is loop.place.function or function is None else function.node
    spans: list[ast.stmt | ast.ExceptHandler] = []
    for statement in statements(block):
        spans += [statement] if isinstance(statement, ast.Raise) else getattr(statement, "handlers", ())
    return any(span.lineno <= line <= (span.end_lineno or 0) for span in spans)


def is_an_action(call: Place, loop: Loop) -> bool:
    """Whether a call is made for what it does, and not for what it returns."""
    if not isinstance(call.node, ast.Call):
        return False
    results = (statement.value for statement in statements(loop.node) if isinstance(statement, ast.Expr))
    is_dropped = any(call.node is (it.value if isinstance(it, ast.Await) else it) for it in results)
    return is_dropped or _ACTS.match(last_name(call.node)) is not None


def stores_each_item(loop: Loop) -> bool:
    for node in ast.walk(loop.node):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            is_added = node.func.attr == "add" and "session" in dotted(node.func.value).lower()
            if is_added or node.func.attr in _ENDS_A_UNIT_OF_WORK:
                return True
    return False


def is_on_some_passes(call: Place, loop: Loop) -> bool:
    """Whether it stands in a branch whose test differs from pass to pass."""
    line, varying = call.node.lineno, changed_in(loop)
    branches = (it for it in statements(loop.node) if isinstance(it, ast.If))
    around = (it for it in branches if it.body[0].lineno <= line <= (it.end_lineno or 0))
    tests = (it.test for it in around if not _only_asks_for_its_key(it, call))
    return any(dotted(node) in varying for test in tests for node in ast.walk(test) if dotted(node))


def _only_asks_for_its_key(branch: ast.If, call: Place) -> bool:
    """`if item.key:` around a lookup of that key, which most items pass."""
    key = ast.unparse(branch.test).removesuffix(" is not None")
    is_in_the_body = call.node.lineno <= (branch.body[-1].end_lineno or 0)
    return is_in_the_body and any(ast.unparse(it) == key for it in ast.walk(call.node) if isinstance(it, ast.expr))

"""`time.sleep(1)` in a coroutine becomes `await asyncio.sleep(1)`, where other tasks may then run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import takewhile

from review_agent.fixes.edits import Declined
from review_agent.fixes.effects import MUTATORS, is_fresh_container, root_name
from review_agent.fixes.target import Target
from review_agent.python.syntax.scope import last_name

_HOLD_NOTHING = frozenset({"open", "suppress", "TemporaryDirectory", "NamedTemporaryFile"})


def await_sleep(target: Target) -> None:
    call = target.call
    if not isinstance(target.scope, ast.AsyncFunctionDef) or not isinstance(target.ancestors[0], ast.Expr):
        raise Declined("the call is not a statement of the coroutine itself")
    if target.qualified(call.func) != "time.sleep":
        raise Declined("the call is not `time.sleep`")
    if target.code(call).startswith("("):
        raise Declined("the function is written in brackets")
    blocks = list(takewhile(lambda node: node is not target.scope, target.ancestors))
    held = {last_name(item.context_expr) for block in blocks if isinstance(block, ast.With) for item in block.items}
    if held - _HOLD_NOTHING or any(last_name(node) == "acquire" for node in ast.walk(target.scope)):
        raise Declined("a lock or a transaction may be held here, and another task could run into it")
    if _updates_shared_state(target, [it for it in blocks if isinstance(it, ast.For | ast.AsyncFor | ast.While)]):
        raise Declined("shared state is used before the sleep and changed after it, so another task could come between")
    target.replace(call.func, f"await {target.spell(f'{_library(target)}.sleep')}")


def _library(target: Target) -> str:
    names = target.source.names
    if not names.imports_any("twisted", "curio"):
        if library := next((it for it in ("anyio", "trio", "asyncio") if names.imports_any(it)), None):
            return library
        if not target.codebase.paths_matching(
            r"(?m)^(?:import|from) (?:trio|curio|twisted)\b", "trio", "curio", "twisted"
        ):
            return "asyncio"
    raise Declined("the event loop may not be asyncio's")


def _updates_shared_state(target: Target, loops: list[ast.For | ast.AsyncFor | ast.While]) -> bool:
    """As in `count = self.count; time.sleep(1); self.count = count + 1`. In a loop, all is both before and after."""
    line = target.node.lineno
    first, last = (loops[-1].lineno, loops[-1].end_lineno or line) if loops else (line, line)
    used = {it.id for it in ast.walk(target.scope) if isinstance(it, ast.Name) and it.lineno <= last}
    changed = {name for name, at in _changes(target.scope) if at >= first}
    return any(not is_fresh_container(target.scope, name) for name in used & changed)


def _changes(scope: ast.AST) -> Iterator[tuple[str, int]]:
    """The variable through which each change is made, and its line."""
    outer = {name for it in ast.walk(scope) if isinstance(it, ast.Global | ast.Nonlocal) for name in it.names}
    for node in ast.walk(scope):
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield root_name(node), node.lineno
            case ast.Name(ctx=ast.Store()) if node.id in outer:
                yield node.id, node.lineno
            case ast.Call(func=ast.Attribute(attr=method)) if method in MUTATORS:
                yield root_name(node), node.lineno

"""`time.sleep(1)` in a coroutine becomes `await asyncio.sleep(1)`."""

from __future__ import annotations

import ast
import re
from itertools import takewhile

from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target

_EXCLUSIVE = r"(?i)(?<![bc])lock|mutex|semaphore|condition|atomic"


def await_sleep(target: Target) -> None:
    call, names = target.call, target.source.names
    if not isinstance(target.scope, ast.AsyncFunctionDef) or not isinstance(target.ancestors[0], ast.Expr):
        raise Declined("the call is not a statement of the coroutine itself")
    if target.qualified(call.func) != "time.sleep":
        raise Declined("the call is not `time.sleep`")
    blocks = takewhile(lambda node: node is not target.scope, target.ancestors)
    held = [ast.unparse(item) for block in blocks if isinstance(block, ast.With) for item in block.items]
    held += [
        node.attr + "lock"
        for node in ast.walk(target.scope)
        if isinstance(node, ast.Attribute) and node.attr == "acquire"
    ]
    if any(re.search(_EXCLUSIVE, code) for code in held):
        raise Declined("another task could wait for the lock that is held here, and never give way")
    if names.imports_any("twisted", "curio"):
        raise Declined("the event loop may not be asyncio's")
    library = next((it for it in ("anyio", "trio") if names.imports_any(it)), "asyncio")
    target.replace(call.func, f"await {target.spell(f'{library}.sleep')}")
    if target.code(call).startswith("("):
        raise Declined("the function is written in brackets")

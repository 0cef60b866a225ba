"""What can be told of a value's type from the function that it stands in."""

from __future__ import annotations

import ast
import re
from typing import Literal

from review_agent.fixes.calls import argument
from review_agent.fixes.target import Target
from review_agent.semantic.scope import dotted, last_name

Kind = Literal["ascii", "text", "str", "bytes", "plain", "unknown"]
"""`text` is a string that UTF-8 can encode, `str` any string, and `plain` a string, bytes or None."""
STRINGS: tuple[Kind, ...] = ("ascii", "text", "str")

_DEEPEST = 6
_REQUEST_PART = r"(?:^|\.)(?:request|req)\.(?:args|form|values|headers|cookies|query_params|GET|POST|COOKIES)$"
_RESULTS: dict[str, Kind] = {
    **dict.fromkeys(("hexdigest", "token_hex", "token_urlsafe"), "ascii"),
    **dict.fromkeys(("digest", "encode", "b64encode", "b64decode", "urlsafe_b64encode", "token_bytes"), "bytes"),
    **dict.fromkeys(("str", "input"), "str"),
}
_SAME_KIND = frozenset({"strip", "lstrip", "rstrip", "lower", "upper", "removeprefix", "removesuffix"})


def kind_of(target: Target, node: ast.expr, depth: int = 0) -> Kind:
    if depth > _DEEPEST:
        return "unknown"
    match node:
        case ast.Constant(value=str(value)):
            return "ascii" if value.isascii() else "str"
        case ast.Constant(value=bytes()):
            return "bytes"
        case ast.JoinedStr():
            return "str"
        case ast.BinOp(op=ast.Add()):
            kinds = [kind_of(target, side, depth + 1) for side in (node.left, node.right)]
            return "str" if "unknown" in kinds and set(kinds) & set(STRINGS) else _widest(kinds)
        case ast.Name():
            return _of_name(target, node.id, depth + 1)
        case ast.Subscript(slice=ast.Slice()):
            return kind_of(target, node.value, depth + 1)
        case ast.Subscript():
            return _of_item(target, node.value)
        case ast.Call():
            return _of_call(target, node, depth + 1)
    return "unknown"


def _of_item(target: Target, holder: ast.expr) -> Kind:
    if re.search(_REQUEST_PART, dotted(holder)):
        return "text"
    return "str" if target.qualified(holder) == "os.environ" else "unknown"


def _of_call(target: Target, call: ast.Call, depth: int) -> Kind:
    name, holder = last_name(call.func), call.func.value if isinstance(call.func, ast.Attribute) else None
    found = "str" if target.qualified(call.func) == "os.getenv" else None
    if found or (holder and name == "get" and _of_item(target, holder) != "unknown"):
        default = argument(call, 1, "default")
        if argument(call, 2, "type"):
            return "unknown"
        if default is None or (isinstance(default, ast.Constant) and default.value is None):
            return "plain"
        return _widest([_of_item(target, holder) if holder and not found else "str", kind_of(target, default, depth)])
    if holder and name in _SAME_KIND:
        kind = kind_of(target, holder, depth)
        return "plain" if kind == "unknown" else kind
    if name in ("encode", "decode"):
        # `jwt.encode(claims)` is no string's method.
        return "unknown" if call.args and not isinstance(call.args[0], ast.Constant) else _RESULTS.get(name, "str")
    return _RESULTS.get(name, "unknown")


def _of_name(target: Target, name: str, depth: int) -> Kind:
    bindings = target.bindings.get(name) or target.source.names.top.bindings.get(name, [])
    kinds: list[Kind] = []
    for binding in bindings:
        match binding:
            case ast.arg(annotation=ast.expr() as annotation):
                kinds.append(_annotated(ast.unparse(annotation)))
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) if not _unpacks(binding):
                kinds.append(kind_of(target, value, depth + len(bindings) - 1))
            case _:
                return "unknown"
    return _widest(kinds)


def _unpacks(binding: object) -> bool:
    return any(isinstance(it, ast.Tuple | ast.List) for it in getattr(binding, "targets", ()))


def _annotated(annotation: str) -> Kind:
    words = set(re.findall(r"\w+", annotation)) - {"typing", "Union"}
    if words == {"str"}:
        return "str"
    return "plain" if words & {"str", "bytes"} and words <= {"str", "bytes", "None", "Optional"} else "unknown"


def _widest(kinds: list[Kind]) -> Kind:
    if not kinds or "unknown" in kinds:
        return "unknown"
    if set(kinds) <= set(STRINGS):
        return max(kinds, key=STRINGS.index)
    return "bytes" if set(kinds) == {"bytes"} else "plain"

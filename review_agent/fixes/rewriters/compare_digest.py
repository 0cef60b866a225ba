"""`a == b` becomes `hmac.compare_digest`, which raises for None, for non-ASCII text and for mixed types."""

from __future__ import annotations

import ast

from review_agent.fixes.edits import Declined
from review_agent.fixes.kinds import Kind, kind_of
from review_agent.fixes.target import Target, code_of
from review_agent.semantic.scope import dotted, last_name

_MASKING_TYPES = ("SecretStr", "SecretBytes", "SecretString", "Secret")
_TRUTH_TAKERS = (ast.If, ast.IfExp, ast.While, ast.Assert, ast.BoolOp, ast.Return, ast.Assign, ast.comprehension)


def compare_in_constant_time(target: Target) -> None:
    node = target.node
    if not isinstance(node, ast.Compare) or len(node.ops) != 1 or not isinstance(node.ops[0], ast.Eq | ast.NotEq):
        raise Declined("it is not one plain comparison")
    sides = node.left, node.comparators[0]
    if not _is_truth_value(target.ancestors[0]) or any(map(_may_be_column, sides)):
        raise Declined("the comparison may build a query")
    codes = [target.code(side) for side in sides]
    if code_of(target.concrete(node)).count("#") != "".join(codes).count("#"):
        raise Declined("a comment would be lost")
    if any(isinstance(side, ast.NamedExpr | ast.Yield) for side in sides):
        raise Declined("an operand needs its brackets")
    arguments = _arguments(target, sides, codes)
    negation = "not " if isinstance(node.ops[0], ast.NotEq) else ""
    # `if(a)==b` needs a space that `(a)` did not.
    start = target.source.span(node)[0]
    space = " " if target.module.text[start - 1 : start].isalnum() else ""
    target.replace(node, f"{space}{negation}{target.spell('hmac.compare_digest')}({', '.join(arguments)})")


def _is_truth_value(parent: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        return last_name(parent.func) == "bool"
    return isinstance(parent, (*_TRUTH_TAKERS, ast.AnnAssign, ast.GeneratorExp)) or isinstance(
        getattr(parent, "op", None), ast.Not
    )


def _may_be_column(side: ast.expr) -> bool:
    *owners, name = dotted(side).split(".")
    return bool(owners) and not name.isupper() and (owners[-1] in ("c", "cls") or owners[-1].istitle())


def _arguments(target: Target, sides: tuple[ast.expr, ast.expr], codes: list[str]) -> list[str]:
    kinds: set[Kind] = {kind_of(target, side) for side in sides}
    if kinds in ({"ascii"}, {"bytes"}):
        return codes
    if kinds == {"text"} or kinds == {"ascii", "text"}:
        return [
            f"({code}).encode()" if isinstance(side, ast.BinOp) or "\n" in code else f"{code}.encode()"
            for side, code in zip(sides, codes, strict=True)
        ]
    if kinds == {"bytes", "unknown"}:
        raise Declined("the other value may be a buffer, a string or None")
    if kinds == {"unknown"} and (not any(map(_is_item, sides)) or target.source.snapshot.search(_MASKING_TYPES)):
        raise Declined("neither value is known to be a string")
    # `ascii` never raises, and keeps every string, bytes and None apart from every other. `str` would let "None" in.
    return [f"{target.builtin('ascii')}({code})" for code in codes]


def _is_item(side: ast.expr) -> bool:
    """A field of a row, a session or a JSON document."""
    match side:
        case ast.Subscript(slice=ast.Constant(value=str())):
            return True
        case ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str()), *_]):
            return True
    return False

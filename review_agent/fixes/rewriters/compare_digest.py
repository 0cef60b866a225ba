"""`a == b` becomes `hmac.compare_digest`, which raises for None, for non-ASCII text and for mixed types."""

from __future__ import annotations

import ast
from typing import NamedTuple

from review_agent.fixes.edits import Declined
from review_agent.fixes.kinds import ASCII, STRINGS, Inference, Kinds
from review_agent.fixes.target import Target, code_of
from review_agent.python.syntax.scope import dotted, last_name

_TRUTH_TAKERS = (ast.If, ast.IfExp, ast.While, ast.Assert, ast.BoolOp, ast.Return, ast.Assign, ast.comprehension)


class _Operand(NamedTuple):
    node: ast.expr
    code: str
    kinds: Kinds


class _Guard(NamedTuple):
    """A test that a value is of the other's type, and its opposite."""

    holds: str
    fails: str


def compare_in_constant_time(target: Target) -> None:
    node = target.node
    if not isinstance(node, ast.Compare) or len(node.ops) != 1 or not isinstance(node.ops[0], ast.Eq | ast.NotEq):
        raise Declined("it is not one plain comparison")
    sides = node.left, node.comparators[0]
    if not _is_truth_value(target.ancestors[0]) or any(map(_may_be_column, sides)):
        raise Declined("the comparison may build a query")
    operands = [_Operand(it, target.code(it), Inference(target.codebase).kinds(target.at(it))) for it in sides]
    if code_of(target.concrete(node)).count("#") != "".join(it.code for it in operands).count("#"):
        raise Declined("a comment would be lost")
    if any(isinstance(side, ast.NamedExpr | ast.Yield) for side in sides):
        raise Declined("an operand needs its brackets")
    guard = None
    for index, (one, other) in enumerate((operands, operands[::-1])):
        if _is_text(other) and not _is_text(one):
            operands[index], guard = _as_text(target, one, other)
            break
    is_negated = isinstance(node.ops[0], ast.NotEq)
    code = f"{'not ' * is_negated}{target.spell('hmac.compare_digest')}({', '.join(_arguments(operands))})"
    if guard:
        code = f"{guard.fails} or {code}" if is_negated else f"{guard.holds} and {code}"
        code = f"({code})" if _needs_brackets(target, ast.Or if is_negated else ast.And) else code
    # `if(a)==b` needs a space that `(a)` did not.
    start = target.source.span(node)[0]
    target.replace(node, " " * target.module.text[start - 1 : start].isalnum() + code)


def _is_truth_value(parent: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        return last_name(parent.func) == "bool"
    return isinstance(parent, (*_TRUTH_TAKERS, ast.AnnAssign, ast.GeneratorExp)) or isinstance(
        getattr(parent, "op", None), ast.Not
    )


def _may_be_column(side: ast.expr) -> bool:
    *owners, name = dotted(side).split(".")
    return bool(owners) and not name.isupper() and (owners[-1] in ("c", "cls") or owners[-1].istitle())


def _is_text(operand: _Operand) -> bool:
    return bool(operand.kinds) and operand.kinds <= STRINGS


def _as_text(target: Target, one: _Operand, other: _Operand) -> tuple[_Operand, _Guard | None]:
    """`one` as a string, and the test that sets aside what could never equal `other`."""
    text, is_optional = one._replace(kinds=frozenset({"str"})), one.kinds <= STRINGS | {"none"}
    is_digest = other.kinds == {"digest"}
    if not is_digest and any(isinstance(it, ast.Call | ast.Await) for it in ast.walk(other.node)):
        raise Declined("a test for None would skip a call")
    match one.node:
        case ast.Name() | ast.Attribute() if is_optional:
            return text, _Guard(f"{one.code} is not None", f"{one.code} is None")
        # An unknown object may define `==` for itself, as a hashed password does. None does so to match a digest.
        case ast.Name() if is_digest and one.kinds != {"bytes"}:
            test = f"{target.builtin('isinstance')}({one.code}, {target.builtin('str')})"
            return text, _Guard(test, f"not {test}")
        case ast.Call(func=ast.Attribute(attr="get", value=owner), args=[ast.Constant() as key], keywords=[]) if (
            is_optional and dotted(owner)
        ):
            fields, name = target.code(owner), target.code(key)
            # An empty default would let a request without the field match a secret that is set to "".
            if is_digest:
                return text._replace(code=f"{fields}.get({name}, {name[-1] * 2})"), None
            return text._replace(code=f"{fields}[{name}]"), _Guard(f"{name} in {fields}", f"{name} not in {fields}")
    raise Declined("the values are not known to be both strings or both bytes")


def _arguments(operands: list[_Operand]) -> list[str]:
    kinds = operands[0].kinds | operands[1].kinds
    if kinds <= ASCII or kinds == {"bytes"}:
        return [it.code for it in operands]
    if not all(map(_is_text, operands)):
        raise Declined("the values are not known to be both strings or both bytes")
    return [
        f"({code}).encode()"
        if isinstance(node, ast.BinOp | ast.BoolOp | ast.IfExp) or "\n" in code
        else f"{code}.encode()"
        for node, code, _ in operands
    ]


def _needs_brackets(target: Target, operator: type[ast.boolop]) -> bool:
    parent, (start, end) = target.ancestors[0], target.source.span(target.node)
    has_them = target.module.text[start - 1 : start] + target.module.text[end : end + 1] == "()"
    return isinstance(parent, ast.BoolOp | ast.UnaryOp) and not isinstance(parent.op, operator) and not has_them

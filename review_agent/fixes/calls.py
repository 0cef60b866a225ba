"""Read and change the arguments of a call, in the layout that it has."""

from __future__ import annotations

import ast

import libcst as cst

from review_agent.fixes.target import Target, code_of

_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def argument(call: ast.Call, position: int | None, *keywords: str) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((it.value for it in call.keywords if it.arg in keywords), None)


def quoted(target: Target, word: str) -> str:
    """A string literal with the quotes that the file prefers."""
    text = target.module.text
    quote = "'" if text.count("'") > text.replace('"""', "").count('"') else '"'
    return f"{quote}{word}{quote}"


def concrete_call(target: Target, node: ast.Call) -> cst.Call:
    return cst.ensure_type(target.concrete(node), cst.Call)


def expression(code: str) -> cst.BaseExpression:
    """Unlike libcst's own, it takes code that runs over several lines."""
    tree = cst.parse_expression(f"({code})")
    if isinstance(tree, cst.Tuple | cst.GeneratorExp) and len(tree.lpar) == 1:
        return tree
    return tree.with_changes(lpar=tree.lpar[1:], rpar=tree.rpar[:-1])


def with_argument(call: cst.Call, code: str, keyword: str = "", position: int | None = None) -> cst.Call:
    """It goes last unless a position is given, and on a line of its own if the others do."""
    new = cst.Arg(expression(code), cst.Name(keyword), _TIGHT) if keyword else cst.Arg(expression(code))
    args = list(call.args)
    if not args:
        return call.with_changes(args=[new])
    if isinstance(args[0].value, cst.GeneratorExp) and not args[0].value.lpar:
        args[0] = args[0].with_changes(value=expression(code_of(args[0].value)))
    gap = _gap(call)
    if position is not None and position < len(args):
        args.insert(position, new.with_changes(comma=cst.Comma(whitespace_after=gap)))
        return call.with_changes(args=args)
    last = args[-1]
    closing = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else last.whitespace_after_arg
    if isinstance(closing, cst.ParenthesizedWhitespace) and isinstance(gap, cst.ParenthesizedWhitespace):
        # A comment stays beside the argument that it speaks of.
        gap, closing = closing.with_changes(last_line=gap.last_line), _bare_break(closing)
    args[-1] = last.with_changes(comma=cst.Comma(whitespace_after=gap), whitespace_after_arg=cst.SimpleWhitespace(""))
    if isinstance(last.comma, cst.Comma):
        return call.with_changes(args=[*args, new.with_changes(comma=cst.Comma(whitespace_after=closing))])
    return call.with_changes(args=[*args, new.with_changes(whitespace_after_arg=closing)])


def _gap(call: cst.Call) -> cst.BaseParenthesizableWhitespace:
    comma = call.args[-2].comma if len(call.args) > 1 else None
    gap = comma.whitespace_after if isinstance(comma, cst.Comma) else call.whitespace_before_args
    return _bare_break(gap) if isinstance(gap, cst.ParenthesizedWhitespace) else cst.SimpleWhitespace(" ")


def _bare_break(gap: cst.ParenthesizedWhitespace) -> cst.ParenthesizedWhitespace:
    return cst.ParenthesizedWhitespace(indent=gap.indent, last_line=gap.last_line)

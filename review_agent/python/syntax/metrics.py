"""radon's maintainability index, from a tree that is already parsed.

radon's own entry point parses again, tokenizes line by line, fails on syntax newer than the interpreter and recurses.
So its visitors are shown just the nodes that they count, and the lines are counted here by its definitions.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from review_agent.core.records import mutable
from review_agent.python.syntax.module import FunctionNode, Module

_OPERATIONS = frozenset({ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.AugAssign, ast.Compare})
_DECISIONS = frozenset(
    {ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.Match, ast.BoolOp, ast.comprehension, ast.Assert}
)
_Block = tuple[list[ast.AST], str | None, type | None]
"""Nodes, the name of their function, and the kind of their owner if radon counts the decisions in it."""
_BLOCKS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Assert})
_LEAVES = frozenset({ast.Name, ast.Constant, ast.Load, ast.Store, str, int, type(None)})
_COMMENT_OR_STRING = r"(?s)#[^\n]*+|" + "|".join(
    rf"{quote * 3}(?:[^\\{quote}]++|\\.|{quote}(?!{quote * 2}))*+(?:{quote * 3})?"
    rf"|{quote}(?:[^\\{quote}\n]++|\\\r?.)*+{quote}?"
    for quote in "\"'"
)


def maintainability(module: Module) -> float:
    """From 0 to 100, as `radon mi` gives it."""
    from radon.metrics import mi_compute

    volume, complexity = _volume_and_complexity(module.tree)
    lines = _count_lines(module.text)
    comment_share = 100 * lines.comments / lines.source if lines.source else 0
    return float(mi_compute(volume, complexity, lines.logical, comment_share))


def _volume_and_complexity(tree: ast.Module) -> tuple[float, int]:
    from radon.metrics import halstead_visitor_report
    from radon.visitors import ComplexityVisitor, HalsteadVisitor

    halstead, decisions = HalsteadVisitor(), ComplexityVisitor()
    halstead.visit = decisions.visit = lambda child: None
    blocks: list[_Block] = [(list(tree.body), None, ast.Module)]
    while blocks:
        nodes, halstead.context, owner = blocks.pop()
        for node in _walk(nodes):
            kind = type(node)
            if owner and kind in _DECISIONS:
                ComplexityVisitor.visit(decisions, node)
            if kind in _OPERATIONS:
                HalsteadVisitor.visit(halstead, node)
            elif kind in _BLOCKS:
                decisions.complexity += owner is ast.ClassDef and isinstance(node, FunctionNode)
                blocks.append(_inside(node, halstead.context, owner))
    return halstead_visitor_report(halstead).volume, decisions.complexity


def _inside(node: ast.AST, function: str | None, owner: type | None) -> _Block:
    """radon leaves out the decisions in closures, nested classes and assertions."""
    if isinstance(node, FunctionNode):
        return list(node.body), node.name, type(node) if owner in (ast.Module, ast.ClassDef) else None
    counted = isinstance(node, ast.ClassDef) and owner is ast.Module
    return list(ast.iter_child_nodes(node)), function, ast.ClassDef if counted else None


def _walk(pending: list[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of one block. It passes over the leaves, which are most of a tree."""
    while pending:
        node = pending.pop()
        if type(node) in _LEAVES:
            continue
        yield node
        for name in () if type(node) in _BLOCKS else node._fields:
            value = getattr(node, name, None)
            if type(value) is list:
                pending += value
            elif isinstance(value, ast.AST):
                pending.append(value)


@mutable
class _Lines:
    logical: int = 0
    source: int = 0
    comments: int = 0
    """Comments, and the lines of docstrings that take more than one."""


def _count_lines(text: str) -> _Lines:
    lines = _Lines()

    def blank_out(match: re.Match[str]) -> str:
        """A comment becomes `#`. A string becomes a quote, and a `$` for each further line that is not blank."""
        if match[0][0] == "#":
            lines.comments += 1
            return "#"
        return '"' + "$" * sum(1 for line in match[0].split("\n")[1:] if line.strip())

    statement: list[str] = []
    depth = 0
    for line in re.sub(_COMMENT_OR_STRING, blank_out, text).split("\n"):
        line = line.strip()
        if not line or (line == "#" and not statement):
            continue
        statement.append(line)
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        # Quotes nested in an f-string can upset the count of brackets. It is right again at the next definition.
        if (depth <= 0 and line[-1] != "\\") or (line.startswith(("def ", "class ")) and line[-1] == ":"):
            _count_statement(statement, lines)
            statement, depth = [], 0
    return lines


def _count_statement(statement: list[str], lines: _Lines) -> None:
    code = "".join(statement)
    height = len(statement) + code.count("$")
    if code.lstrip("rRbBuU").rstrip("$") != '"':
        lines.source += height
    elif height > 1:
        lines.comments += height
    for part in code.rstrip("# \t").split(";"):
        # To radon any colon but a final one starts a second logical line, as in `if x: y`.
        lines.logical += bool(part) + (":" in part and not part.endswith(":"))

"""Break the lines that a fix made too long, as Black and Ruff would."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from review_agent.errors import Unreadable
from review_agent.fixes.edits import Declined
from review_agent.python.syntax.parsing import parse
from review_agent.sources.line_diff import diff_lines

_DEEPEST = 3


def wrapped(old: str, new: str, limit: int) -> str:
    """What replaces a line that was too long already is left as it is. Raises `Declined`."""
    before, lines = old.split("\n"), new.split("\n")
    step = "\t" if re.search(r"(?m)^\t", old) else "    "
    for hunk in reversed(list(diff_lines(before, lines))):
        if all(len(it) <= limit for it in before[hunk.old_start - 1 : hunk.old_start - 1 + hunk.old_count]):
            for index in reversed(range(hunk.new_start - 1, hunk.new_start - 1 + hunk.new_count)):
                fitted = _fitted(lines, index, limit, step, _DEEPEST)
                if fitted is None:
                    raise Declined(f"it does not fit in the project's line length of {limit}")
                lines = fitted
    return "\n".join(lines)


def _fitted(lines: list[str], index: int, limit: int, step: str, depth: int) -> list[str] | None:
    """All the lines, with one of them broken in as few places as will do."""
    if len(lines[index]) <= limit:
        return lines
    tree = _tree(lines) if depth else None
    if tree is None:
        return None
    layouts = list(_Line(lines[index], index + 1, step).layouts(tree))
    for rows in sorted(layouts, key=lambda rows: sum(len(it) > limit for it in rows)):
        result: list[str] | None = [*lines[:index], *rows, *lines[index + 1 :]]
        for offset in reversed(range(len(rows))):
            result = result and _fitted(result, index + offset, limit, step, depth - 1)
        if result and (same := _tree(result)) and ast.dump(same) == ast.dump(tree):
            return result
    return None


def _tree(lines: list[str]) -> ast.Module | None:
    try:
        return parse("\n".join(lines))
    except Unreadable:
        return None


class _Line:
    def __init__(self, text: str, number: int, step: str) -> None:
        self._data, self._number, self._step = text.encode(), number, step
        self._indent = text[: len(text) - len(text.lstrip())]

    def layouts(self, tree: ast.Module) -> Iterator[list[str]]:
        """The ways to break it, those that a formatter prefers first."""
        nodes = list(self._nodes(tree))
        for node in nodes:
            if isinstance(node, ast.ImportFrom):
                yield self._hung(
                    node.names[0].col_offset, _end(node), [f"{ast.unparse(it)}," for it in node.names], True
                )
            elif isinstance(node, ast.BoolOp):
                yield from self._split(
                    node, [self._data.rfind(_word(node), 0, it.col_offset) for it in node.values[1:]]
                )
            elif isinstance(node, ast.Call):
                if len(dots := self._dots(node)) > 1:
                    yield from self._split(node, dots)
                yield from self._arguments(node)
        for node in nodes:
            if isinstance(node, ast.Call) and len(dots := self._dots(node)) == 1:
                yield from self._split(node, dots)

    def _nodes(self, parent: ast.AST) -> Iterator[ast.expr | ast.stmt]:
        """Those that lie within the line, the outermost first. Nothing in an f-string may be broken."""
        for node in ast.iter_child_nodes(parent):
            first, last = getattr(node, "lineno", self._number), getattr(node, "end_lineno", self._number)
            if first <= self._number <= last and not isinstance(node, ast.JoinedStr):
                if first == last and isinstance(node, ast.expr | ast.stmt):
                    yield node
                yield from self._nodes(node)
        if isinstance(parent, ast.Call) and parent.lineno < self._number < (parent.end_lineno or 0):
            yield parent

    def _arguments(self, call: ast.Call) -> Iterator[list[str]]:
        every: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        own = sorted((it for it in every if it.lineno == it.end_lineno == self._number), key=lambda it: it.col_offset)
        rows = [f"{self._text(it.col_offset, _end(it))}," for it in own]
        if own and call.lineno < self._number:
            yield [self._indent + row for row in rows] if b"#" not in self._data[_end(own[-1]) :] else [self._text(0)]
        elif own:
            start, end = self._data.index(b"(", _end(call.func)) + 1, _end(call) - 1
            yield self._hung(start, end, [self._text(start, end)], False)
            if len(own) > 1:
                yield self._hung(start, end, rows, False)

    def _dots(self, call: ast.Call) -> list[int]:
        """Where each call of a chain but the first begins."""
        match call.func:
            case ast.Attribute(value=ast.Call() as inner) if call.lineno == call.end_lineno:
                return [*self._dots(inner), _end(inner)]
        return []

    def _split(self, node: ast.expr, places: list[int]) -> Iterator[list[str]]:
        start, end = node.col_offset, _end(node)
        is_bracketed = self._data[start - 1 : start] == b"(" and self._data[end : end + 1] == b")"
        parts = [self._text(*span).strip() for span in pairwise([start, *places, end])]
        if not self._text(0, start).strip() and not self._text(end).strip(","):
            yield [self._indent + it for it in (*parts[:-1], parts[-1] + self._text(end))]
        yield self._hung(start, end, [self._text(start, end)], not is_bracketed)
        yield self._hung(start, end, parts, not is_bracketed)

    def _hung(self, start: int, end: int, rows: list[str], adds_brackets: bool) -> list[str]:
        head, tail = self._text(0, start) + "(" * adds_brackets, ")" * adds_brackets + self._text(end)
        return [head, *(self._indent + self._step + row for row in rows), self._indent + tail]

    def _text(self, start: int, end: int | None = None) -> str:
        return self._data[start:end].decode("utf-8", "ignore")


def _end(node: ast.expr | ast.stmt | ast.keyword) -> int:
    return node.end_col_offset or 0


def _word(node: ast.BoolOp) -> bytes:
    return b"and" if isinstance(node.op, ast.And) else b"or"

"""Parse Python source, whatever version it was written for."""

import ast
import re
import sys
import threading
import warnings
from itertools import accumulate

from review_agent import limits
from review_agent.errors import Unreadable
from review_agent.python.syntax.older_nodes import replace_newer_nodes

_WARNINGS_LOCK = threading.Lock()
_TOO_DEEP = f"the code is nested or chained more than {limits.MAX_TREE_DEPTH} levels deep, which is the limit"
_MAY_HAVE_NEWER_NODES = r"""\b(?:type[ \t\\\n]+\w+\s*[=\[]|[rR]?[tT][rR]?['"])|\{\s*+(?:\*\*|\#)"""
_CONFLICT = r"(?m)^(?:<{7}|>{7})(?: |$)"
_PYTHON_2 = (
    r"""^\s*+(?:print|exec)[ \t]++[\w"'`]|^\s*+raise [\w.]++ *+,|`[^`]++`|<>|\b[uU][rR]["']"""
    r"|\b\d++L\b|\b0[0-7]++\b|\b(?:def \w++ *+\(|lambda )\("
)


def parse(text: str) -> ast.Module:
    """The syntax tree, with line numbers as git counts them. Raises `Unreadable`.

    Syntax newer than 3.11 takes the older shapes that docs/inputs.md lists. No tree is deeper than the limit.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    _check_size(text)
    source = text.replace("\r", "\n")
    try:
        tree = _parse_any_version(source)
    except SyntaxError as error:
        raise Unreadable(_explain(error, text)) from None
    except (RecursionError, MemoryError):
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"it is not valid Python: {error}") from None
    _check_depth(tree, source)
    if "\r" in text:
        _count_lines_as_git(tree, text)
    return tree


def _parse_any_version(source: str) -> ast.Module:
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source)
        except SyntaxError as first:
            from review_agent.python.syntax.lowering import parse_newer

            try:
                return parse_newer(source)
            except SyntaxError as second:
                # The error that comes later is the one that newer syntax does not explain.
                raise (second if (second.lineno or 0) > (first.lineno or 0) else first) from None
    if sys.version_info >= (3, 12) and re.search(_MAY_HAVE_NEWER_NODES, source):
        replace_newer_nodes(tree)
    return tree


def _explain(error: SyntaxError, text: str) -> str:
    if marker := re.search(_CONFLICT, text):
        line = text.count("\n", 0, marker.start()) + 1
        return f"line {line} is a merge conflict marker; resolve the conflict"
    places = _git_places(text)
    index = min(error.lineno or 1, len(places)) - 1
    if re.search(_PYTHON_2, text.replace("\r", "\n").split("\n")[index]):
        return f"line {places[index][0]} looks like Python 2, which is not analysed: {error.msg}"
    return f"syntax error on line {places[index][0]}: {error.msg}"


def _check_size(text: str) -> None:
    if len(text) > limits.MAX_PYTHON_CHARACTERS:
        raise Unreadable(
            f"it has {len(text):,} characters, and the limit for Python is {limits.MAX_PYTHON_CHARACTERS:,}"
        )
    if len(text) > limits.MAX_PYTHON_LINE:
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > limits.MAX_PYTHON_LINE:
                raise Unreadable(
                    f"line {number} has {len(line):,} characters, and the limit is {limits.MAX_PYTHON_LINE:,}"
                )


def _check_depth(tree: ast.Module, source: str) -> None:
    """Each level takes at least a character, so only nodes that span enough text are opened."""
    line_ends = [0, *accumulate(map(len, source.split("\n")))]
    last_line = len(line_ends) - 1

    def may_fill(node: ast.AST, room: int) -> bool:
        if not isinstance(node, (ast.stmt, ast.expr)):
            return bool(node._fields)
        decorators = getattr(node, "decorator_list", None)
        first = min(decorators[0].lineno if decorators else node.lineno, last_line)
        return line_ends[min(node.end_lineno or last_line, last_line)] - line_ends[first - 1] + 3 >= room

    level: list[ast.AST] = [tree]
    for room in range(limits.MAX_TREE_DEPTH, 0, -1):
        level = [child for node in level for child in ast.iter_child_nodes(node) if may_fill(child, room)]
        if not level:
            return
    raise Unreadable(_TOO_DEEP)


def _git_places(text: str) -> list[tuple[int, int]]:
    """For each line as Python counts them, the line and column at which git sees it start."""
    places = []
    for number, line in enumerate(text.split("\n"), 1):
        column = 0
        for part in line.split("\r"):
            places.append((number, column))
            column += len(part.encode("utf-8", "replace")) + 1
    return places


def _count_lines_as_git(tree: ast.Module, text: str) -> None:
    """A lone CR ends a line, and a comment, for Python but not for git."""
    places = _git_places(text)
    for node in ast.walk(tree):
        for line_field, column_field in (("lineno", "col_offset"), ("end_lineno", "end_col_offset")):
            if line := getattr(node, line_field, None):
                number, column = places[min(line, len(places)) - 1]
                setattr(node, line_field, number)
                setattr(node, column_field, getattr(node, column_field) + column)

"""Where an identifier stands in the text, so that only those files are parsed and only those lines are walked."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any

from review_agent.core.change import COMMON_TEST_FOLDERS, Snapshot
from review_agent.errors import NotInClone, Unreadable
from review_agent.sources.decoding import is_python, may_be_python

_WORD = re.compile(r"\w+")
_FIRST_LINE, _LAST_LINE = attrgetter("lineno"), attrgetter("end_lineno")
_LONG_BLOCK = 6
_MANY_WORDS = 40
_SEARCHES_BEFORE_READING = 4
"""A search may start git. After this many, reading every file once is cheaper than going on."""


class WordSearch:
    """Finds the Python files that hold a word, outside the common test folders."""

    def __init__(self, snapshot: Snapshot, paths: Collection[str] | None = None) -> None:
        """With `paths`, only those files are searched."""
        self._snapshot = snapshot
        self._paths = paths
        self._texts: dict[str, str] = {}
        self._holders: dict[str, list[str]] = {}
        self._searches = 0
        self.not_in_clone: dict[str, str] = {}

    def holders(self, words: Collection[str]) -> set[str]:
        if new := {word for word in words if word not in self._holders}:
            texts = [(path, self._text(path)) for path in self._candidates(new)]
            self._holders |= {word: [] for word in new}
            for path, text in texts:
                for word in new.intersection(_WORD.findall(text)) if len(new) > _MANY_WORDS else new:
                    if word in text and any(lines_with(text, word)):
                        self._holders[word].append(path)
        return {path for word in words for path in self._holders[word]}

    def _candidates(self, words: set[str]) -> Collection[str]:
        self._searches += 1
        if self._paths is None and self._searches > _SEARCHES_BEFORE_READING:
            self._paths = [path for path in self._snapshot.paths() if may_be_python(path) and not _is_test(path)]
        if self._paths is not None:
            return self._paths
        return [path for path in self._snapshot.search(words, COMMON_TEST_FOLDERS) if not _is_test(path)]

    def _text(self, path: str) -> str:
        if path not in self._texts:
            try:
                data = (self._snapshot.read(path) or b"") if may_be_python(path) and not _is_test(path) else b""
            except Unreadable as error:
                if isinstance(error, NotInClone):
                    self.not_in_clone[path] = str(error)
                data = b""
            self._texts[path] = data.decode("utf-8", "replace") if is_python(path, data) else ""
        return self._texts[path]


def _is_test(path: str) -> bool:
    return any(folder in COMMON_TEST_FOLDERS for folder in path.split("/")[:-1])


def lines_with(text: str, word: str) -> Iterator[int]:
    """The lines on which an identifier stands. A word with a leading dot is wanted only as an attribute."""
    line, counted, start = 1, 0, text.find(word)
    while start >= 0:
        end = start + len(word)
        before = " " if word[0] == "." else text[start - 1 : start]
        if not _WORD.match(before) and not _WORD.match(text, end, end + 1):
            line, counted = line + text.count("\n", counted, start), start
            yield line
        start = text.find(word, end)


def nodes_on(tree: ast.AST, lines: Collection[int]) -> Iterator[tuple[ast.AST, ...]]:
    """The nodes that touch any of these lines, each followed by those around it from the inside out."""
    ordered = sorted(lines)
    pending: list[tuple[ast.AST, ...]] = [(tree,)] if ordered else []
    while pending:
        chain = pending.pop()
        yield chain
        node = chain[0]
        for field in node._fields[::-1]:
            part = getattr(node, field, None)
            for child in _near(part, ordered) if type(part) is list else (part,):
                if isinstance(child, ast.AST) and _touches(child, ordered):
                    pending.append((child, *chain))


def _near(parts: list[Any], lines: list[int]) -> list[Any]:
    """Last first. Of a long block, only the statements in which a line may lie."""
    if len(parts) < _LONG_BLOCK or len(lines) > len(parts) or not isinstance(parts[0], ast.stmt):
        return parts[::-1]
    found: set[int] = set()
    for line in lines:
        at = bisect_left(parts, line, key=_LAST_LINE)
        found.update(range(at, bisect_right(parts, line, at, key=_FIRST_LINE) + 1))
    return [parts[at] for at in sorted(found, reverse=True) if at < len(parts)]


def _touches(node: ast.AST, lines: list[int]) -> bool:
    last = getattr(node, "end_lineno", None)
    if last is None:
        return bool(node._fields)
    first = (getattr(node, "decorator_list", None) or [node])[0]
    at = bisect_left(lines, getattr(first, "lineno", last))
    return at < len(lines) and lines[at] <= last

"""Tell code that was moved or edited from a new defect that only looks like one which the change fixed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from review_agent.baseline.defects import Defect
from review_agent.baseline.pairing import LineMap, Pass
from review_agent.core.detection import Detection, Site, Standing
from review_agent.errors import Unreadable
from review_agent.python.index.files import Files
from review_agent.python.syntax.module import Function
from review_agent.python.syntax.scope import last_name

_STRING = re.compile(r"""(?<!\S)b?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_WORD = re.compile(r"[^\W_]+")
SAME_TEXT = Pass(
    lambda it: (it.path, it.site.function, frozenset(words)) if (words := _words([it.site])) else None, 0.0
)


class Moves:
    """Two injections have much the same syntax, so likeness alone is no evidence that one is the other."""

    def __init__(self, base: Files, head: Files, lines: LineMap) -> None:
        self._base, self._head, self._lines = base, head, lines

    def is_same_defect(self, old: Defect, new: Defect) -> bool:
        if {old.standing, new.standing} != {Standing.DEFECT}:
            return True
        before, after = ([it.source for it in each.routes if it.source] for each in (old, new))
        if before and after and _differ([old.site], [new.site]) and _differ(before, after):
            return False  # Both the text and its input differ, so it is another defect.
        is_fed_alike = any(self._is_in_place(one, other) for one in before for other in after)
        return is_fed_alike or any(self._may_become(old.site, home) for home in (new.site, *after[:1]))

    def is_same_route(self, old: Detection, new: Detection) -> bool:
        """For two routes into one sink. One caller's new check does not pay for another caller without one."""
        return self._may_become(old.source or old.site, new.source or new.site)

    def _is_in_place(self, old: Site, new: Site) -> bool:
        return (self._lines.head_path(old.path), old.function, old.code) == (new.path, new.function, new.code)

    def _may_become(self, old: Site, new: Site) -> bool:
        """Whether the code at base may be the one at head."""
        path = self._lines.head_path(old.path)
        if (path, old.function) == (new.path, new.function):
            return True
        before, after = _functions(self._base, old.path, old.function), _functions(self._head, new.path, new.function)
        if not before or not after:
            return not _differ([old], [new])
        if left := _functions(self._head, path, old.function):
            is_drawn_out = not _names_in(left).isdisjoint(new.function.split("."))
            is_inlined = before[0].name in _names_in(_functions(self._base, new.path, new.function))
            if is_drawn_out or is_inlined:
                return True
            if old.code != new.code or _count(old, left) >= _count(old, before):
                return False
        elif before[0].name == after[0].name:
            return not _differ([old], [new])
        return _share_most(_words([old]), _words([new])) and _share_most(_texts_in(before), _texts_in(after))


class LineMoves(Moves):
    """For another tool's results, of which only the line is known. It may be moved or edited, but not both."""

    def is_same_defect(self, old: Defect, new: Defect) -> bool:
        before, after = (
            (it.path, it.line, it.hunk) for it in (self._lines.base(old, old.site), self._lines.head(new, new.site))
        )
        return old.site.code == new.site.code or before == after


def _functions(files: Files, path: str, qualname: str) -> list[Function]:
    try:
        return [each for each in files.module(path).functions if each.qualname == qualname] if qualname else []
    except Unreadable:
        return []


def _names_in(functions: Iterable[Function]) -> set[str]:
    nodes = (node for function in functions for node in ast.walk(function.node))
    return {last_name(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}


def _count(site: Site, functions: Iterable[Function]) -> int:
    """How often the site's code stands in these functions."""
    code, *bodies = (re.sub(r"\$\d+", "$", it.code) for it in (site, *(each.site() for each in functions)))
    return sum(body.count(code) for body in bodies)


def _words(sites: Iterable[Site]) -> set[str]:
    """Those of the string literals, which say what the code is about: the command, the table, the field."""
    return {word for site in sites for text in _STRING.findall(site.code) for word in _WORD.findall(text)}


def _texts_in(functions: Iterable[Function]) -> set[str]:
    """The same for whole functions, without their docstrings."""
    nodes = [node for function in functions for node in ast.walk(function.node)]
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in prose)
    return {word for value in values if isinstance(value, str) for word in _WORD.findall(value)}


def _differ(old: Iterable[Site], new: Iterable[Site]) -> bool:
    before, after = _words(old), _words(new)
    return bool(before and after) and before.isdisjoint(after)


def _share_most(before: set[str], after: set[str]) -> bool:
    return 2 * len(before & after) >= min(len(before), len(after))

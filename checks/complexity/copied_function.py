from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from review_agent.rule import (
    ChangeRule,
    Detection,
    Function,
    Module,
    ModulePair,
    Severity,
    Site,
    Thresholds,
    TraceStep,
    normalised,
    statements,
)

from .measures import is_prose, logical_lines

_FEWEST_STATEMENTS = 3
"""One long call or table leaves nothing to share."""

_TOTAL = """
    def {name}(order):{marker}
        total = 0
        for item in order.items:
            price = item.price * item.count
            if item.on_sale:
                price *= 0.9
            total += price
        if order.express:
            total += 5
        order.total = total
        return total
"""
_ORIGINAL = _TOTAL.format(name="total", marker="")


class CopiedFunction(ChangeRule):
    """Two copies of one piece of logic drift apart: the next fix reaches only one of them. Bodies are compared without
    their layout, comments and local names, among the files of the change. Moving a function is no copy, and neither
    is editing two that were already alike.
    """

    id = "copied-function"
    category = "complexity"
    severity = Severity.MEDIUM
    cwe = (1041,)
    summary = "The change copies the body of a function"
    advice = "Keep one implementation and call it from both places."
    aliases = ("R0801",)
    fires = ({"app.py": _ORIGINAL + _TOTAL.format(name="invoice_total", marker="  # fires")},)
    silent = ({"base/app.py": _ORIGINAL, "app.py": "from totals import total\n", "totals.py": _ORIGINAL},)

    def check(self, files: Sequence[ModulePair], thresholds: Thresholds) -> Iterator[Detection]:
        # There may be too many files to keep their trees, so each pass keeps only a few facts of each function.
        outlines: Counter[int] = Counter()
        written: set[int] = set()
        holders: list[set[int]] = []
        for pair in files:
            found = [(_outline(function), function) for function in (pair.head.functions if pair.head else ())]
            outlines.update(outline for outline, _ in found)
            written.update(outline for outline, function in found if _is_written(function, pair, thresholds))
            holders.append({outline for outline, _ in found})
        wanted = {outline for outline in written if outlines[outline] > 1}
        suspects = (files[index] for index, held in enumerate(holders) if not held.isdisjoint(wanted))
        head = [body for pair in suspects for body in _bodies(pair, pair.head, wanted, thresholds)]
        if len({body.code for body in head}) == len(head):
            return
        places = {body.place for body in head}
        base = [body for pair in files for body in _bodies(pair, pair.base, wanted, thresholds, places)]
        copies = dict(_copies(head, base))
        inside = {(copy.path, copy.site.line) for copy in copies}
        for copy, original in copies.items():
            if (copy.path, copy.parent_line) not in inside:
                yield self._detection(copy, original.site)

    def _detection(self, copy: _Body, original: Site) -> Detection:
        site = copy.site
        where = "" if original.path == site.path else f" in {original.path}"
        message = f"`{site.function}` repeats the {copy.length} lines of `{original.function}`{where}"
        trace = (
            TraceStep(original.path, original.line, f"`{original.function}` has this body"),
            TraceStep(site.path, site.line, f"`{site.function}` repeats it"),
        )
        return Detection(self.id, self.severity, site, message, trace=trace)


class _Body(NamedTuple):
    path: str
    """At head, whichever side it is of."""
    site: Site
    parent_line: int
    code: str
    length: int
    is_written: bool

    @property
    def place(self) -> tuple[str, str]:
        return self.path, self.site.function


def _bodies(
    pair: ModulePair,
    module: Module | None,
    outlines: set[int],
    thresholds: Thresholds,
    places: Collection[tuple[str, str]] = (),
) -> Iterator[_Body]:
    """Those with one of these outlines, or at one of these places."""
    for function in module.functions if module else ():
        if _outline(function) in outlines or (pair.change.path, function.qualname) in places:
            body = [node for node in function.node.body if not is_prose(node)]
            yield _Body(
                pair.change.path,
                function.site(),
                function.parent.node.lineno if function.parent else 0,
                normalised(ast.Module(body, []), function.local_names),
                len(_lines(function)),
                module is pair.head and _is_written(function, pair, thresholds),
            )


def _outline(function: Function) -> int:
    """The kinds of statement and the methods that they call. It is cheap, so that few bodies are compared in full."""
    words: list[object] = []
    for node in statements(function.node):
        if not is_prose(node):
            value = getattr(node, "value", None)
            words += type(node), type(value), getattr(getattr(value, "func", value), "attr", "")
    return hash(tuple(words))


def _lines(function: Function) -> list[int]:
    first = next((node.lineno for node in function.node.body if not is_prose(node)), function.last_line + 1)
    text = function.module.lines
    return [line for line in range(first, function.last_line + 1) if text[line - 1].strip()[:1] not in ("", "#")]


def _is_written(function: Function, pair: ModulePair, thresholds: Thresholds) -> bool:
    """Whether it is long enough to matter and the change wrote most of it."""
    lines = _lines(function)
    is_new = len(lines) > thresholds.duplicate_lines and 2 * sum(map(pair.change.adds, lines)) > len(lines)
    return is_new and logical_lines(function.node) >= _FEWEST_STATEMENTS


def _copies(after: list[_Body], before: list[_Body]) -> Iterator[tuple[_Body, _Body]]:
    """Each copy with its original. There are as many as the change added to the number of equal bodies."""
    twins = defaultdict(list)
    for body in after:
        twins[body.code].append(body)
    counts_before = Counter(body.code for body in before)
    earlier = {body.place: body.code for body in before}
    for code, group in twins.items():
        if (surplus := len(group) - max(counts_before[code], 1)) > 0:
            new = dict.fromkeys(_newcomers(group, earlier)[-surplus:])
            original = next(body for body in group if body not in new)
            yield from ((body, original) for body in new)


def _newcomers(group: list[_Body], earlier: dict[tuple[str, str], str]) -> list[_Body]:
    """The members that the change made like the others, the likeliest copies last."""
    was = {body: earlier[body.place] for body in group if body.place in earlier}
    alike_before = Counter(was.values())
    written = [body for body in group if body.is_written and alike_before[was.get(body, "")] < 2]
    return sorted(written, key=lambda body: (was.get(body) != body.code, body not in was))

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from review_agent.rule import (
    ChangeRule,
    Detection,
    Function,
    ModulePair,
    Severity,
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
        head = _by_outline([_Body(item, pair) for pair in files if pair.head for item in pair.head.functions])
        base = _by_outline([_Body(item, pair) for pair in files if pair.base for item in pair.base.functions])
        earlier = {body.place: body for bodies in base.values() for body in bodies}
        copies: dict[Function, tuple[_Body, _Body]] = {}
        for outline, bodies in head.items():
            if len(bodies) > 1 and any(body.is_written(thresholds) for body in bodies):
                copies.update(_copies(bodies, base.get(outline, []), earlier, thresholds))
        for function, (copy, original) in copies.items():
            if function.parent not in copies:
                yield self._detection(copy, original.function)

    def _detection(self, copy: _Body, original: Function) -> Detection:
        site = copy.function.site()
        where = "" if original.module.path == site.path else f" in {original.module.path}"
        message = f"`{site.function}` repeats the {len(copy.lines)} lines of `{original.qualname}`{where}"
        trace = (
            TraceStep(original.module.path, original.node.lineno, f"`{original.qualname}` has this body"),
            TraceStep(site.path, site.line, f"`{site.function}` repeats it"),
        )
        return Detection(self.id, self.severity, site, message, trace=trace)


@dataclass(eq=False)
class _Body:
    function: Function
    pair: ModulePair

    @property
    def place(self) -> tuple[str, str]:
        return self.pair.change.path, self.function.qualname

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return [node for node in self.function.node.body if not is_prose(node)]

    @cached_property
    def code(self) -> str:
        return normalised(ast.Module(self.statements, []), self.function.local_names)

    @cached_property
    def lines(self) -> list[int]:
        text = self.function.module.lines
        numbers = range(self.statements[0].lineno, self.function.last_line + 1)
        return [number for number in numbers if text[number - 1].strip()[:1] not in ("", "#")]

    def is_written(self, thresholds: Thresholds) -> bool:
        """Whether it is long enough to matter and the change wrote most of it."""
        if len(self.lines) <= thresholds.duplicate_lines or logical_lines(self.function.node) < _FEWEST_STATEMENTS:
            return False
        return 2 * sum(map(self.pair.change.adds, self.lines)) > len(self.lines)


def _by_outline(bodies: list[_Body]) -> dict[tuple[type, ...], list[_Body]]:
    """Group by the kinds of statement, which is cheap, so that few bodies have to be compared in full."""
    groups = defaultdict(list)
    for body in bodies:
        if outline := tuple(type(node) for node in statements(body.function.node) if not is_prose(node)):
            groups[outline].append(body)
    return groups


def _copies(
    after: list[_Body], before: list[_Body], earlier: dict[tuple[str, str], _Body], thresholds: Thresholds
) -> Iterator[tuple[Function, tuple[_Body, _Body]]]:
    """Each copy with its original. There are as many as the change added to the number of equal bodies."""
    twins = defaultdict(list)
    for body in after:
        twins[body.code].append(body)
    counts_before = Counter(body.code for body in before)
    for code, group in twins.items():
        if (surplus := len(group) - max(counts_before[code], 1)) > 0:
            new = dict.fromkeys(_newcomers(group, earlier, thresholds)[-surplus:])
            original = next(body for body in group if body not in new)
            yield from ((body.function, (body, original)) for body in new)


def _newcomers(group: list[_Body], earlier: dict[tuple[str, str], _Body], thresholds: Thresholds) -> list[_Body]:
    """The members that the change made like the others, the likeliest copies last."""
    was = {body: earlier[body.place].code for body in group if body.place in earlier}
    alike_before = Counter(was.values())
    written = [body for body in group if body.is_written(thresholds) and alike_before[was.get(body, "")] < 2]
    return sorted(written, key=lambda body: (was.get(body) != body.code, body not in was))
